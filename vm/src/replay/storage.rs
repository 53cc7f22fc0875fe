//! What the VM needs from whoever keeps its log. The log is a series of blocks, which only the VM can read.

/// Whether the VM is to write a log or follow one.
pub enum Session {
    /// Records the run.
    Record(Box<dyn LogSink>),
    /// Replays a run. The `Config` and the program must be those that were recorded.
    Replay(Box<dyn LogSource>),
}

/// How a recording has ended.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Ending {
    /// The process ended in order, with this status.
    Exited(i32),
    /// The VM wrote a fatal report, and ended with this status.
    Crashed(i32),
    /// The program ran on, but the recording stopped for this reason.
    Stopped(String),
}

/// Stores a log. The VM calls it on a thread of its own.
pub trait LogSink: Send {
    /// Stores a block, so that it would outlast the process. An error is the reason to stop recording.
    fn write(&mut self, block: &[u8]) -> Result<(), String>;

    /// Called once, after the last block.
    fn finish(&mut self, ending: &Ending);
}

/// What follows in a stored log.
pub enum Next {
    /// The next block.
    Block(Vec<u8>),
    /// The log is whole, and ends here.
    End(Ending),
    /// The rest is damaged or missing. The text says how.
    Broken(String),
}

/// Reads a log back.
pub trait LogSource: Send {
    /// It is not called again after it has given anything but a block.
    fn next(&mut self) -> Next;
}
