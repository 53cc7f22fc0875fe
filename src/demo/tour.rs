//! The debugging session that the demo shows. Everything it prints is the VM's answer.

use std::io::{self, Write};

use fathom_debugger::protocol::{Location, StackDepth, Value};
use fathom_debugger::{Call, Outcome, Session, Spot, Step};

use super::error::DemoError;
use super::program::MAIN_CLASS;

type Result<T = ()> = std::result::Result<T, DemoError>;

/// Takes a freshly launched program to its end.
pub async fn give(mut session: Session) -> Result {
    let session = &mut session;

    heading("Stop below a JNI callback: Java → C → Java → reflection → Java")?;
    session.break_at(Spot::method(MAIN_CLASS, "bottom")).await?;
    session.run_to_stop().await?;
    show_stack(session).await?;

    heading("Step over two lines")?;
    for _ in 0..2 {
        session.step(Step::OVER).await?;
        show_position(session).await?;
    }
    for local in session.locals(0).await? {
        writeln!(io::stdout(), "  {} = {}", local.name, describe(session, local.value).await?)?;
    }

    heading("Invoke toString(), and stop at a breakpoint inside it")?;
    let demo = session.this(0).await?.ok_or(DemoError::Unexpected("`this` is missing"))?;
    let breakpoint = session.break_at(Spot::method(MAIN_CLASS, "soundings")).await?;
    session.invoke_to_stop(Call::on(demo, "toString", "()Ljava/lang/String;")).await?;
    session.delete(breakpoint).await?;
    show_stack(session).await?;

    heading("Invoke again from inside that invoke, through C once more")?;
    session.invoke_to_stop(Call::on(demo, "inC", "(I)I").args([Value::Int(11)])).await?;
    show_stack(session).await?;

    heading("Finish both invokes")?;
    for call in ["inC(11)", "toString()"] {
        let Outcome::Returned(value) = session.finish_invoke().await? else {
            return Err(DemoError::Unexpected("an invoke threw an exception"));
        };
        writeln!(io::stdout(), "  {call} returned {}", describe(session, value).await?)?;
        show_position(session).await?;
    }

    heading("Step out to main, through reflection and C")?;
    while session.depth().await?.walk > 1 {
        session.step(Step::OUT.skipping_jdk()).await?;
        show_position(session).await?;
    }

    heading("Let the program end")?;
    let status = session.run_to_exit().await?;
    let output = session.process().map(|process| process.output()).unwrap_or_default();
    if !status.is_some_and(|status| status.success()) {
        return Err(fathom_debugger::Error::Exited { status, stderr: output.stderr_text() }.into());
    }
    Ok(write!(io::stdout(), "  {}", output.stdout_text())?)
}

fn heading(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "\n{text}")
}

async fn show_stack(session: &mut Session) -> Result {
    let frames = session.frames().await?;
    for (index, frame) in frames.iter().enumerate() {
        let is_native = frame.place.location.index == Location::NATIVE_INDEX;
        let note = if is_native { " (native)" } else { "" };
        writeln!(io::stdout(), "  {:>4}  {}{note}", frames.len() - index, frame.place)?;
    }
    show_position(session).await
}

/// Shows the counter and the walk, and fails if they differ.
async fn show_position(session: &Session) -> Result {
    let place = session.stop()?.place.as_ref().map(ToString::to_string).unwrap_or_default();
    let StackDepth { counter, walk } = session.depth().await?;
    let level = session.level();
    writeln!(
        io::stdout(),
        "  at {place:<20} counter {counter}, walk {walk}, invoke level {level}"
    )?;
    if counter != walk {
        return Err(DemoError::Unexpected("the counter and the walk differ"));
    }
    Ok(())
}

async fn describe(session: &Session, value: Value) -> Result<String> {
    Ok(match value {
        Value::Int(number) => number.to_string(),
        text => format!("{:?}", session.string(text).await?),
    })
}
