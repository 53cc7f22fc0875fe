//! `Thread.dump_to_file`, the dump that has every virtual thread. The JDK writes it.

use fathom_vm::tool::{Handle, Thread, Value, inspect, native};

use super::arguments::Arguments;
use super::error::{Error, Result};
use super::java_call::{call, on_java_thread};

pub fn write(thread: &mut Thread, words: &[&str]) -> Result<String> {
    let mut arguments = Arguments::of(words);
    let name = match arguments.value::<String>("-format")?.as_deref() {
        None | Some("plain") => "dumpThreads",
        Some("json") => "dumpThreadsToJson",
        Some(other) => return Err(Error::Value(format!("-format={other}"))),
    };
    let may_overwrite = arguments.switch("-overwrite")?;
    let file = arguments.file().ok_or(Error::NoFile)?;
    arguments.finish()?;
    on_java_thread(thread, "Thread Dump", move |thread| {
        let method = ["jdk/internal/vm/ThreadDumper", name, "(Ljava/lang/String;Z)[B"];
        let file = inspect::new_string(thread, &file)?;
        match call(thread, method, vec![file.into(), Value::Boolean(may_overwrite)]) {
            Err(Error::NotInJdk { .. }) => Err(Error::NeedsJdk21),
            reply => reply?.map_or(Ok(String::new()), |reply| text(thread, reply)),
        }
    })
}

fn text(thread: &Thread, bytes: Handle) -> Result<String> {
    let elements = inspect::elements(thread, bytes, 0, inspect::array_length(thread, bytes)?)?;
    let bytes: Vec<_> = elements.map(|byte| native::value_bits(thread, byte) as u8).collect();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
