//! Appends records to a recording.
//!
//! Each chunk goes to the kernel at once, so it outlasts the process. After an error the file ends with a whole
//! chunk, and only [`Writer::finish`] may follow.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use zstd::bulk::Compressor;

use crate::chunk::{self, FILE_HEADER, Kind, MOST_RAW, Part};
use crate::{Destination, End, Info, WriteError};

const COMPRESSION_LEVEL: i32 = 1;
/// What the limit keeps free for the last record.
const ROOM_FOR_END: u64 = 2 << 10;

/// Writes one recording: [`Writer::begin`], any number of blocks, and [`Writer::finish`].
pub struct Writer {
    file: File,
    compressor: Compressor<'static>,
    length: u64,
    sequence: u32,
    limit: u64,
}

impl Writer {
    /// The file will not grow past `limit` bytes, provided that those hold its header and its end.
    pub fn new(Destination(file): Destination, limit: u64) -> io::Result<Self> {
        let compressor = Compressor::new(COMPRESSION_LEVEL)?;
        Ok(Self { file, compressor, length: FILE_HEADER as u64, sequence: 0, limit })
    }

    /// Writes all that comes before the log. `launch` tells the engine what to run.
    pub fn begin(
        &mut self,
        info: &Info,
        engine: impl Read,
        launch: &[u8],
    ) -> Result<(), WriteError> {
        let info = serde_json::to_vec(info).map_err(io::Error::from)?;
        self.record(Kind::Info, &info[..])?;
        self.record(Kind::Engine, engine)?;
        self.record(Kind::Launch, launch)
    }

    /// Appends a block of the log.
    pub fn block(&mut self, block: &[u8]) -> Result<(), WriteError> {
        self.record(Kind::Log, block)
    }

    /// Writes the last record. Without it the file reads as cut short.
    pub fn finish(&mut self, end: &End) -> Result<(), WriteError> {
        self.limit = u64::MAX;
        self.record(Kind::End, &end.encode()[..])
    }

    fn record(&mut self, kind: Kind, mut content: impl Read) -> Result<(), WriteError> {
        let mut piece = Vec::new();
        let mut size = 0;
        loop {
            piece.clear();
            size += content.by_ref().take(MOST_RAW as u64).read_to_end(&mut piece)? as u64;
            if size > kind.largest() {
                return Err(WriteError::TooLarge);
            }
            if piece.len() < MOST_RAW {
                return self.chunk(kind, Part::Last, &piece);
            }
            self.chunk(kind, Part::Continued, &piece)?;
        }
    }

    fn chunk(&mut self, kind: Kind, part: Part, raw: &[u8]) -> Result<(), WriteError> {
        let stored = self.compressor.compress(raw)?;
        let chunk = chunk::encode(kind, part, self.sequence, raw.len(), &stored);
        let length = self.length + chunk.len() as u64;
        if length + ROOM_FOR_END > self.limit {
            return Err(WriteError::Limit(self.limit));
        }
        if let Err(error) = self.file.write_all_at(&chunk, self.length) {
            // On a full disk, this makes room for the last record.
            self.file.set_len(self.length)?;
            return Err(error.into());
        }
        self.length = length;
        self.sequence = self.sequence.wrapping_add(1);
        Ok(())
    }
}
