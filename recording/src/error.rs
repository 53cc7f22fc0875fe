//! Why a recording cannot be made, continued or read.

use std::io;

use crate::chunk::VERSION;

/// Why a name cannot be recorded to.
#[derive(Debug, thiserror::Error)]
pub enum CreateError {
    /// Another process holds the file's lock.
    #[error("another process is recording to it. Put %p in the name, for the process id")]
    InUse,
    /// The name is that of a symbolic link.
    #[error("it is a symbolic link")]
    Link,
    /// The name is that of something else.
    #[error("it exists and is not a recording, so it is left alone")]
    Occupied,
    /// The system has refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Why a recording stops. What has been written until then stays usable.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The file would pass this many bytes.
    #[error("the file has reached its limit of {0} bytes")]
    Limit(u64),
    /// A record is larger than the format allows.
    #[error("a record is larger than a recording can hold")]
    TooLarge,
    /// The system has refused, most likely because the disk is full.
    #[error("the file cannot be written: {0}")]
    Io(#[from] io::Error),
}

/// Why the rest of a file cannot be read. Each text is a clause that can follow "because".
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It does not begin as a recording does.
    #[error("the file is not a Fathom recording")]
    Foreign,
    /// It states this version of the format.
    #[error("the file is in format {0}, and this Fathom reads only format {VERSION}")]
    Version(u32),
    /// It ends before its last record.
    #[error(
        "the recording is cut short: the run was killed or still goes on, or this is part of a file"
    )]
    CutShort,
    /// A chunk is not as it was written.
    #[error("the recording is damaged at byte {offset}: {fault}")]
    Damaged {
        /// Where the chunk begins.
        offset: u64,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// It ends in order, for this reason, before it has all that a replay needs to start.
    #[error("the recording was stopped before it held any of the run: {}", .0.escape_debug())]
    Empty(String),
    /// The system has refused.
    #[error("the file cannot be read: {0}")]
    Io(#[from] io::Error),
}
