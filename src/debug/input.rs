//! Where commands come from: a whole script, a pipe that is answered line by line, or a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use fathom_debugger::check::Format;
use fathom_debugger::script::Script;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(super) const STDIN_NAME: &str = "<stdin>";

pub(super) const MAX_SCRIPT_BYTES: u64 = 64 << 20;

/// How long to wait for the writer of a pipe, which starts at the same time, to close it.
const CLOSING_TIME: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

pub(super) enum Input {
    Whole { name: String, script: Script },
    Pipe,
    Terminal,
}

pub(super) fn choose_input(script: Option<&Path>, format: Format) -> Result<Input, String> {
    match script {
        Some(path) => read_script(path.display().to_string(), File::open(path)),
        None if io::stdin().is_terminal() && format == Format::Text => Ok(Input::Terminal),
        None if format == Format::Json && may_await_answers() => Ok(Input::Pipe),
        None => read_script(STDIN_NAME.into(), Ok(io::stdin())),
    }
}

pub(super) fn no_commands(name: &str) -> String {
    format!("{name} holds no commands")
}

/// Whether standard input has a writer that keeps it open. One that has closed it has sent a whole
/// script, which can be parsed before anything starts.
fn may_await_answers() -> bool {
    if Path::new("/dev/stdin").is_file() {
        return false;
    }
    let stdin = io::stdin();
    // A hang-up is always reported. `RDHUP` is for a socket that is closed for writing alone.
    let mut hang_up = [PollFd::new(&stdin, PollFlags::RDHUP)];
    !matches!(poll(&mut hang_up, Some(&CLOSING_TIME)), Ok(1))
}

fn read_script(name: String, file: io::Result<impl Read>) -> Result<Input, String> {
    let text = file.and_then(|file| io::read_to_string(file.take(MAX_SCRIPT_BYTES + 1)));
    let text = text.map_err(|error| format!("cannot read {name}: {error}"))?;
    if text.len() as u64 > MAX_SCRIPT_BYTES {
        return Err(format!("{name} is larger than {} MiB", MAX_SCRIPT_BYTES >> 20));
    }
    let script = Script::parse_all(&text).map_err(|mistakes| {
        mistakes.iter().map(|mistake| format!("{name}:{mistake}")).collect::<Vec<_>>().join("\n")
    })?;
    if script.is_empty() {
        return Err(no_commands(&name));
    }
    Ok(Input::Whole { name, script })
}
