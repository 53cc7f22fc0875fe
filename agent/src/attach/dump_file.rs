//! `Thread.dump_to_file`, the dump that has every virtual thread. The JDK writes it.

use std::sync::mpsc;

use fathom_vm::tool::{self, Call, CallKind, Handle, Outcome, Thread, Value, inspect, native};

use super::error::{Error, Result};
use crate::metadata::ACCESS;

const DUMPER: &str = "jdk/internal/vm/ThreadDumper";

struct Request {
    method: &'static str,
    file: String,
    may_overwrite: bool,
}

pub fn write(thread: &mut Thread, arguments: &[&str]) -> Result<String> {
    let mut method = "dumpThreads";
    let mut may_overwrite = false;
    let mut file = None;
    for &argument in arguments {
        match argument {
            "-format=plain" => method = "dumpThreads",
            "-format=json" => method = "dumpThreadsToJson",
            "-overwrite" | "-overwrite=true" => may_overwrite = true,
            "-overwrite=false" => may_overwrite = false,
            _ if file.is_none() && !argument.starts_with('-') => file = Some(argument),
            _ => return Err(Error::Argument(argument.into())),
        }
    }
    let file = file.ok_or(Error::NoFile)?.replace("%p", &std::process::id().to_string());
    let request = Request { method, file, may_overwrite };
    let (sender, receiver) = mpsc::channel();
    tool::spawn_for_java(ACCESS, "Thread Dump", move |thread| {
        _ = sender.send(request.perform(thread))
    })
    .map_err(|error| Error::Dump(error.to_string()))?;
    thread.blocking(|| receiver.recv()).map_err(|error| Error::Dump(error.to_string()))?
}

impl Request {
    fn perform(self, thread: &mut Thread) -> Result<String> {
        let failure = |cause: &str| Error::Dump(cause.into());
        thread.object().ok_or_else(|| failure("there is no memory for a thread"))?;
        let method = native::boot_class(thread, DUMPER)
            .and_then(|class| class.declared_method(self.method, "(Ljava/lang/String;Z)[B"))
            .ok_or_else(|| failure("it needs JDK 21 or later"))?;
        let file = inspect::new_string(thread, &self.file)?;
        let arguments = vec![file.into(), Value::Boolean(self.may_overwrite)];
        match tool::invoke(
            thread,
            Call { method, receiver: None, arguments, kind: CallKind::Exact },
        ) {
            Outcome::Returned(reply) => {
                reply.object().map_or(Ok(String::new()), |reply| text(thread, reply))
            }
            Outcome::Threw(exception) => Err(failure(&exception.class(thread).java_name())),
        }
    }
}

fn text(thread: &Thread, bytes: Handle) -> Result<String> {
    let elements = inspect::elements(thread, bytes, 0, inspect::array_length(thread, bytes)?)?;
    let bytes: Vec<_> = elements.map(|byte| native::value_bits(thread, byte) as u8).collect();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
