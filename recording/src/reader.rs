//! Reads the records of a recording, which may be hostile.
//!
//! Nothing of a chunk is used before its checksum has been compared, and no memory is taken on the word of a
//! length alone. It reads by position, so processes can share the descriptor.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use zstd::bulk::Decompressor;

use crate::chunk::{FILE_HEADER, Header, Kind, MAGIC, Part, VERSION};
use crate::{End, Info, Outcome, ReadError};

/// What follows in the log.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// A block, as it was written.
    Block(Vec<u8>),
    /// The recording is whole, and ends here.
    End(End),
}

/// Reads forwards only. Each method checks and passes over the records before the one that it is for.
pub struct Reader {
    file: File,
    decompressor: Decompressor<'static>,
    /// Where the next chunk begins.
    offset: u64,
    sequence: u32,
    /// The kind of the next record, unless the recording ends first.
    due: Kind,
}

impl Reader {
    /// Opens a file, and checks that it begins as a recording does.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        // A named pipe would block.
        Self::new(OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path)?)
    }

    /// Like [`Reader::open`], for a file that is open.
    pub fn new(file: File) -> Result<Self, ReadError> {
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file").into());
        }
        let mut header = [0; FILE_HEADER];
        match file.read_exact_at(&mut header, 0) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                return Err(ReadError::Foreign);
            }
            read => read?,
        }
        let [magic @ .., a, b, c, d] = header;
        match u32::from_le_bytes([a, b, c, d]) {
            _ if magic != MAGIC => return Err(ReadError::Foreign),
            VERSION => {}
            version => return Err(ReadError::Version(version)),
        }
        let decompressor = Decompressor::new()?;
        Ok(Self { file, decompressor, offset: FILE_HEADER as u64, sequence: 0, due: Kind::Info })
    }

    /// The file, which is open for reading only.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// What was recorded.
    pub fn info(&mut self) -> Result<Info, ReadError> {
        let offset = self.offset;
        let mut json = Vec::new();
        self.require(Kind::Info, &mut json)?;
        let fault = "its description is not the JSON that is expected";
        serde_json::from_slice(&json).map_err(|_| ReadError::Damaged { offset, fault })
    }

    /// Copies the engine out. After an error, what has been written must not be run.
    pub fn engine(&mut self, mut out: impl Write) -> Result<(), ReadError> {
        self.require(Kind::Engine, &mut out)
    }

    /// What the engine is to run.
    pub fn launch(&mut self) -> Result<Vec<u8>, ReadError> {
        let mut launch = Vec::new();
        self.require(Kind::Launch, &mut launch).map(|()| launch)
    }

    /// The next block of the log, or its end.
    pub fn entry(&mut self) -> Result<Entry, ReadError> {
        let mut block = Vec::new();
        Ok(self.find(Kind::Log, &mut block)?.map_or(Entry::Block(block), Entry::End))
    }

    /// How the recording has ended.
    pub fn end(&mut self) -> Result<End, ReadError> {
        loop {
            if let Some(end) = self.record(None)? {
                return Ok(end);
            }
        }
    }

    fn require(&mut self, kind: Kind, out: &mut dyn Write) -> Result<(), ReadError> {
        match self.find(kind, out)? {
            None => Ok(()),
            Some(End { outcome: Outcome::Stopped(reason), .. }) => Err(ReadError::Empty(reason)),
            Some(_) => Err(self.damage("a record is missing")),
        }
    }

    /// Copies out the next record of this kind, or else gives the end that comes first.
    fn find(&mut self, kind: Kind, out: &mut dyn Write) -> Result<Option<End>, ReadError> {
        while self.due != kind {
            if let Some(end) = self.record(None)? {
                return Ok(Some(end));
            }
        }
        self.record(Some(out))
    }

    /// Reads the record that is due. A recording that was stopped may end in the middle of one.
    fn record(&mut self, mut out: Option<&mut dyn Write>) -> Result<Option<End>, ReadError> {
        let mut size = 0;
        loop {
            let (header, stored) = self.chunk()?;
            if header.kind == Kind::End {
                return self.last_record(&header, &stored).map(Some);
            }
            if header.kind != self.due {
                return Err(self.damage("a record is out of order"));
            }
            size += u64::from(header.raw);
            if size > header.kind.largest() {
                return Err(self.damage("a record is larger than the format allows"));
            }
            if let Some(out) = &mut out {
                out.write_all(&self.decompress(&header, &stored)?)?;
            }
            self.offset += (Header::SIZE + stored.len()) as u64;
            self.sequence = self.sequence.wrapping_add(1);
            if header.part == Part::Last {
                break;
            }
        }
        self.due = match self.due {
            Kind::Info => Kind::Engine,
            Kind::Engine => Kind::Launch,
            Kind::Launch | Kind::Log | Kind::End => Kind::Log,
        };
        Ok(None)
    }

    fn last_record(&mut self, header: &Header, stored: &[u8]) -> Result<End, ReadError> {
        let bytes = self.decompress(header, stored)?;
        let is_sound = header.part == Part::Last && bytes.len() as u64 <= Kind::End.largest();
        let end = End::decode(&bytes).filter(|_| is_sound);
        end.ok_or_else(|| self.damage("its last record cannot be read"))
    }

    fn chunk(&self) -> Result<(Header, Vec<u8>), ReadError> {
        let mut bytes = [0; Header::SIZE];
        self.read(&mut bytes, self.offset)?;
        let header = Header::decode(&bytes).map_err(|fault| self.damage(fault))?;
        let mut stored = vec![0; header.stored as usize];
        self.read(&mut stored, self.offset + Header::SIZE as u64)?;
        if header.checksum != header.checksum_with(&stored) {
            return Err(self.damage("a chunk does not match its checksum"));
        }
        if header.sequence != self.sequence {
            return Err(self.damage("a chunk is missing or out of order"));
        }
        Ok((header, stored))
    }

    fn decompress(&mut self, header: &Header, stored: &[u8]) -> Result<Vec<u8>, ReadError> {
        let mut raw = Vec::with_capacity(header.raw as usize);
        match self.decompressor.decompress_to_buffer(stored, &mut raw) {
            Ok(length) if length == header.raw as usize => Ok(raw),
            _ => Err(self.damage("a chunk does not decompress to the length that it states")),
        }
    }

    fn read(&self, bytes: &mut [u8], offset: u64) -> Result<(), ReadError> {
        self.file.read_exact_at(bytes, offset).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => ReadError::CutShort,
            _ => error.into(),
        })
    }

    fn damage(&self, fault: &'static str) -> ReadError {
        ReadError::Damaged { offset: self.offset, fault }
    }
}
