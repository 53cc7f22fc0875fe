//! The engine's bytes: taken from this executable, and put back into one that can run.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::io::Errno;

use crate::{ReadError, Reader};

/// How a 64-bit, little-endian ELF file begins.
const ELF_MAGIC: [u8; 6] = *b"\x7FELF\x02\x01";
const ELF_HEADER: usize = 64;
const E_PHOFF: Range<usize> = 32..40;
const E_PHNUM: Range<usize> = 56..58;
/// `e_shoff`, and `e_shentsize` to `e_shstrndx`.
const SECTION_FIELDS: [Range<usize>; 2] = [40..48, 58..64];
const PROGRAM_HEADER: usize = 56;
const P_OFFSET: Range<usize> = 8..16;
const P_FILESZ: Range<usize> = 32..40;

/// The part of this executable that is loaded. Symbols and debugging information lie after it.
pub struct Image {
    file: File,
    header: [u8; ELF_HEADER],
    length: u64,
}

impl Image {
    /// It is the file that this process runs, even if that has since been replaced.
    pub fn of_this_process() -> io::Result<Self> {
        let file = File::open("/proc/self/exe")?;
        let mut header = [0; ELF_HEADER];
        file.read_exact_at(&mut header, 0)?;
        let mut table = vec![0; number(&header[E_PHNUM]) as usize * PROGRAM_HEADER];
        file.read_exact_at(&mut table, number(&header[E_PHOFF]))?;
        let segments = table.chunks(PROGRAM_HEADER);
        let ends = segments.map(|segment| number(&segment[P_OFFSET]) + number(&segment[P_FILESZ]));
        let length = ends.fold(number(&header[E_PHOFF]) + table.len() as u64, u64::max);
        for field in SECTION_FIELDS {
            header[field].fill(0);
        }
        Ok(Self { file, header, length })
    }

    /// Its bytes, from the start.
    pub fn bytes(&mut self) -> io::Result<impl Read> {
        self.file.seek(SeekFrom::Start(ELF_HEADER as u64))?;
        Ok(Cursor::new(self.header).chain(&self.file).take(self.length))
    }

    /// The CRC-32 of its bytes.
    pub fn checksum(&mut self) -> io::Result<u32> {
        let mut hasher = crc32fast::Hasher::new();
        let mut bytes = self.bytes()?;
        let mut buffer = vec![0; 64 << 10];
        loop {
            match bytes.read(&mut buffer)? {
                0 => return Ok(hasher.finalize()),
                length => hasher.update(&buffer[..length]),
            }
        }
    }
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// A recording's engine, in memory that nobody can change.
pub struct Sealed(pub(super) File);

impl Sealed {
    /// Reads the engine out of a recording.
    pub fn extract(reader: &mut Reader) -> Result<Self, ReadError> {
        let file = executable_memory()?;
        reader.engine(&file)?;
        // The kernel would hand a script to an interpreter.
        let mut magic = [0; ELF_MAGIC.len()];
        if file.read_exact_at(&mut magic, 0).is_err() || magic != ELF_MAGIC {
            return Err(io::Error::other("its engine is not an executable").into());
        }
        let seals = SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL;
        fcntl_add_seals(&file, seals).map_err(io::Error::from)?;
        Ok(Self(file))
    }
}

fn executable_memory() -> io::Result<File> {
    let create = |flags| {
        memfd_create("fathom-engine", flags | MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)
    };
    match create(MemfdFlags::EXEC) {
        // Before Linux 6.3 there is no such flag, and no need of it.
        Err(Errno::INVAL) => Ok(create(MemfdFlags::empty())?.into()),
        created => Ok(created?.into()),
    }
}
