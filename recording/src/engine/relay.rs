//! Keeps terminals from the engine. One that it could write to, it could also read the user's typing from.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::thread::{Builder, JoinHandle};

use rustix::stdio::{dup2_stderr, dup2_stdout};

/// A pipe that stands for a terminal. Standard output and error share it if both are terminals, to keep their order.
pub struct Relay(Option<(PipeReader, PipeWriter, OwnedFd)>);

impl Relay {
    pub fn for_terminals() -> io::Result<Self> {
        let terminal = match (io::stdout(), io::stderr()) {
            (output, _) if output.is_terminal() => output.as_fd().try_clone_to_owned()?,
            (_, errors) if errors.is_terminal() => errors.as_fd().try_clone_to_owned()?,
            _ => return Ok(Self(None)),
        };
        io::pipe().map(|(reader, writer)| Self(Some((reader, writer, terminal))))
    }

    /// In the child: puts the pipe in place of each terminal.
    pub fn redirect(&self) -> io::Result<()> {
        let Some((_, writer, _)) = &self.0 else { return Ok(()) };
        if io::stdout().is_terminal() {
            dup2_stdout(writer)?;
        }
        if io::stderr().is_terminal() {
            dup2_stderr(writer)?;
        }
        Ok(())
    }

    /// In the parent: copies from the pipe until its last writer has ended.
    pub fn start(self) -> io::Result<Option<JoinHandle<io::Result<u64>>>> {
        let copy = |(mut reader, _, terminal): (PipeReader, PipeWriter, OwnedFd)| {
            Builder::new().spawn(move || io::copy(&mut reader, &mut File::from(terminal)))
        };
        self.0.map(copy).transpose()
    }
}
