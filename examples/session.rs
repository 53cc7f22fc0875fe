//! Drives a debugging session from Rust: launch, break, step, invoke, assert.
//!
//! `cargo run --example session -- VM -cp CLASSES -Djava.library.path=FOLDER Dive`, where the
//! program is `tests/java/debug/Dive.java` and the VM is `fathom` or `java`.

use fathom_debugger::{Launch, Result, Session, Spot, Step};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut words = std::env::args_os().skip(1);
    let mut session = Session::launch(Launch::new(words.next()).args(words)).await?;
    session.break_at(Spot::method("Dive", "twice")).await?;
    session.run_to_stop().await?;
    session.step(Step::OVER).await?;

    let before = session.depth().await?;
    let answer = session.evaluate(0, "inC(n + 1)").await?;
    println!("{} at depth {}", answer.text, before.counter);
    assert_eq!(before.counter, before.walk);
    assert_eq!(session.depth().await?, before);
    Ok(())
}
