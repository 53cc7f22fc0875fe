//! Stores the VM's log in a recording.

use std::io;
use std::time::Instant;

use fathom_recording::engine::Image;
use fathom_recording::{End, Info, Outcome, WriteError, Writer};
use fathom_vm::{Ending, LogSink};

pub struct Sink {
    writer: Writer,
    /// What comes before the log, until it has been written.
    preamble: Option<(Info, Option<Image>, Vec<u8>)>,
    start: Instant,
}

impl Sink {
    pub fn new(writer: Writer, info: Info, engine: Option<Image>, launch: Vec<u8>) -> Self {
        Self { writer, preamble: Some((info, engine, launch)), start: Instant::now() }
    }

    fn store(&mut self, block: &[u8]) -> Result<(), WriteError> {
        match self.preamble.take() {
            Some((info, Some(engine), launch)) => begin(&mut self.writer, info, engine, &launch)?,
            Some((info, None, launch)) => self.writer.begin(&info, io::empty(), &launch)?,
            None => {}
        }
        self.writer.block(block)
    }
}

impl LogSink for Sink {
    fn write(&mut self, block: &[u8]) -> Result<(), String> {
        self.store(block).map_err(|error| error.to_string())
    }

    fn finish(&mut self, ending: &Ending) {
        let outcome = match ending.clone() {
            Ending::Exited(status) => Outcome::Exited(status),
            Ending::Crashed(status) => Outcome::Crashed(status),
            Ending::Stopped(reason) => Outcome::Stopped(reason),
        };
        if let Err(error) = self.writer.finish(&End { outcome, duration: self.start.elapsed() }) {
            fathom_vm::error_line!("fathom: warning: the recording lacks its end: {error}");
        }
    }
}

pub fn begin(
    writer: &mut Writer,
    mut info: Info,
    mut engine: Image,
    launch: &[u8],
) -> Result<(), WriteError> {
    info.engine_checksum = engine.checksum()?;
    writer.begin(&info, engine.bytes()?, launch)
}

/// Stores nothing.
pub struct Discard;

impl LogSink for Discard {
    fn write(&mut self, _: &[u8]) -> Result<(), String> {
        Ok(())
    }

    fn finish(&mut self, _: &Ending) {}
}
