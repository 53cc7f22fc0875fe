//! The bytes of format 1: the file's header, and the chunks that records are split into.

use num_enum::TryFromPrimitive;

pub const MAGIC: [u8; 12] = *b"\x89FATHOM\r\n\x1A\n\0";
pub const VERSION: u32 = 1;
pub const FILE_HEADER: usize = MAGIC.len() + size_of::<u32>();

/// The most bytes of a record that one chunk holds.
pub const MOST_RAW: usize = 1 << 20;
/// The most that they take when compressed. Data that does not compress grows a little.
pub const MOST_STORED: usize = MOST_RAW + (64 << 10);

/// What a record holds. A file has them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, TryFromPrimitive)]
#[repr(u16)]
pub enum Kind {
    Info = 1,
    Engine = 2,
    Launch = 3,
    Log = 4,
    End = 5,
}

impl Kind {
    /// In bytes, over all the chunks of a record.
    pub fn largest(self) -> u64 {
        match self {
            Self::Info | Self::Launch => 64 << 20,
            Self::Engine => 1 << 30,
            Self::Log => 64 << 30,
            Self::End => 1 << 10,
        }
    }
}

/// Whether a chunk ends its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, TryFromPrimitive)]
#[repr(u16)]
pub enum Part {
    Last = 0,
    Continued = 1,
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub kind: Kind,
    pub part: Part,
    pub sequence: u32,
    pub stored: u32,
    pub raw: u32,
    pub checksum: u32,
}

impl Header {
    pub const SIZE: usize = 20;

    /// The error says what is wrong. The lengths of a header that is returned are fit to allocate.
    pub fn decode(bytes: &[u8; Self::SIZE]) -> Result<Self, &'static str> {
        let half = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let word = |at: usize| u32::from(half(at)) | u32::from(half(at + 2)) << 16;
        let unknown = "a chunk is of an unknown kind";
        let header = Self {
            kind: half(0).try_into().map_err(|_| unknown)?,
            part: half(2).try_into().map_err(|_| unknown)?,
            sequence: word(4),
            stored: word(8),
            raw: word(12),
            checksum: word(16),
        };
        if header.stored as usize > MOST_STORED || header.raw as usize > MOST_RAW {
            return Err("a chunk states a length beyond the format's limit");
        }
        Ok(header)
    }

    /// All but the checksum.
    fn fields(&self) -> Vec<u8> {
        let halves = [self.kind as u16, self.part as u16].map(u16::to_le_bytes);
        let words = [self.sequence, self.stored, self.raw].map(u32::to_le_bytes);
        [halves.as_flattened(), words.as_flattened()].concat()
    }

    /// What the checksum must be, if the chunk has this data.
    pub fn checksum_with(&self, stored: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.fields());
        hasher.update(stored);
        hasher.finalize()
    }
}

pub fn file_header() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// A whole chunk, from data that has been compressed out of `raw` bytes.
pub fn encode(kind: Kind, part: Part, sequence: u32, raw: usize, stored: &[u8]) -> Vec<u8> {
    let header =
        Header { kind, part, sequence, stored: stored.len() as u32, raw: raw as u32, checksum: 0 };
    [&header.fields(), &header.checksum_with(stored).to_le_bytes()[..], stored].concat()
}
