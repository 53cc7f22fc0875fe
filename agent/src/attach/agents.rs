//! Loading an agent into the running VM.

use fathom_vm::tool::Thread;

use super::error::{Error, Result};
use super::wire::Arguments;
use crate::jvmti::{self, Agent};

/// The operation behind `VirtualMachine.loadAgent` and its kin.
pub fn load(thread: &mut Thread, [name, is_path, options]: &Arguments) -> Result<String> {
    let options = Some(options.into());
    match is_path == "true" {
        true => start(thread, Agent::at_path(name, options)),
        false => start(thread, Agent::named(name, options)),
    }
}

pub fn load_by_command(thread: &mut Thread, arguments: &[&str]) -> Result<String> {
    let (path, options) = match *arguments {
        [] => return Err(Error::NoAgent),
        [path] => (path, None),
        [path, options] => (path, Some(options.into())),
        [_, _, extra, ..] => return Err(Error::Argument(extra.into())),
    };
    match path.ends_with(".jar") {
        true => start(thread, Agent::java(path, options)),
        false => start(thread, Agent::at_path(path, options)),
    }
}

/// Clients read the number in this answer.
fn start(thread: &mut Thread, agent: Agent) -> Result<String> {
    Ok(format!("return code: {}\n", jvmti::attach(thread, agent)?))
}
