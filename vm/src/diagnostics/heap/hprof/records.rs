//! HPROF's framing: big-endian records, and the segments that hold the heap's sub-records.
//!
//! After a failed write nothing more is written, and [`Records::finish`] gives the error.

use std::io::{self, Write};

use fathom_classfile::Kind;
use rustc_hash::FxHashMap;

use crate::heap::Obj;
use crate::platform::clock;

pub const ID_SIZE: usize = 8;
/// The serial number of the empty stack trace, which stands for an unknown place of allocation.
pub const NO_TRACE: u32 = 1;
/// The most that one sub-record can take, since a segment's length has 32 bits.
pub const LARGEST: usize = u32::MAX as usize;
/// Segments are written when they reach this size.
const SEGMENT: usize = 256 << 10;
const HEADER: usize = 9;

#[derive(Clone, Copy)]
pub enum Tag {
    Text = 0x01,
    LoadClass = 0x02,
    StackFrame = 0x04,
    StackTrace = 0x05,
    Segment = 0x1C,
    End = 0x2C,
}

/// The code of a field's or an element's type.
pub fn type_code(kind: Kind) -> u8 {
    match kind {
        Kind::Reference | Kind::Void => 2,
        Kind::Boolean => 4,
        Kind::Char => 5,
        Kind::Float => 6,
        Kind::Double => 7,
        Kind::Byte => 8,
        Kind::Short => 9,
        Kind::Int => 10,
        Kind::Long => 11,
    }
}

pub struct Records<'o> {
    output: &'o mut dyn Write,
    outcome: io::Result<()>,
    pub buffer: Vec<u8>,
    /// Where the header of the segment that is being filled lies in the buffer.
    segment: Option<usize>,
    texts: FxHashMap<&'static str, u64>,
}

impl<'o> Records<'o> {
    pub fn begin(output: &'o mut dyn Write) -> Self {
        let buffer = b"JAVA PROFILE 1.0.2\0".to_vec();
        let mut records =
            Self { output, outcome: Ok(()), buffer, segment: None, texts: FxHashMap::default() };
        records.u32(ID_SIZE as u32).u64(clock::epoch_millis() as u64);
        records.record(Tag::StackTrace, 12).u32(NO_TRACE).u32(0).u32(0);
        records
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    /// The id of a name. Its first use writes a record, so that must not be inside another.
    pub fn text(&mut self, text: &'static str) -> u64 {
        if let Some(&id) = self.texts.get(text) {
            return id;
        }
        let id = self.texts.len() as u64 + 1;
        self.texts.insert(text, id);
        self.record(Tag::Text, ID_SIZE + text.len()).u64(id).buffer.extend(text.as_bytes());
        id
    }

    /// Starts a record whose body has this length.
    pub fn record(&mut self, tag: Tag, length: usize) -> &mut Self {
        self.close_segment();
        self.spill();
        self.u8(tag as u8).u32(0).u32(length as u32)
    }

    /// Starts a sub-record of the heap that is small enough to be buffered whole.
    #[inline]
    pub fn sub_record(&mut self, tag: u8) -> &mut Self {
        if self.segment.is_none() || self.buffer.len() >= SEGMENT {
            self.record(Tag::Segment, 0);
            self.segment = Some(self.buffer.len() - HEADER);
        }
        self.u8(tag)
    }

    /// Starts a sub-record that takes `length` bytes with its tag. While writing it, call [`Records::spill`] often.
    #[inline]
    pub fn sized_sub_record(&mut self, tag: u8, length: usize) -> &mut Self {
        if length < SEGMENT {
            self.sub_record(tag)
        } else {
            self.record(Tag::Segment, length).u8(tag)
        }
    }

    fn close_segment(&mut self) {
        if let Some(start) = self.segment.take() {
            let length = (self.buffer.len() - start - HEADER) as u32;
            self.buffer[start + HEADER - 4..start + HEADER].copy_from_slice(&length.to_be_bytes());
        }
    }

    /// Writes the buffer out if it is full, and no length in it is still to be filled in.
    #[inline]
    pub fn spill(&mut self) {
        if self.segment.is_none() && self.buffer.len() >= SEGMENT {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.outcome.is_ok() {
            self.outcome = self.output.write_all(&self.buffer);
        }
        self.buffer.clear();
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.record(Tag::End, 0);
        self.flush();
        self.outcome
    }

    #[inline]
    fn bytes<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.buffer.extend_from_slice(&bytes);
        self
    }

    #[inline]
    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes([value])
    }

    #[inline]
    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(value.to_be_bytes())
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(value.to_be_bytes())
    }

    #[inline]
    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.bytes(value.to_be_bytes())
    }

    #[inline]
    pub fn object<'t>(&mut self, object: impl Into<Option<Obj<'t>>>) -> &mut Self {
        self.u64(Obj::address_of(object.into()) as u64)
    }

    /// The value of a field, given the bytes of its holder from the field's offset on.
    #[inline]
    pub fn value(&mut self, kind: Kind, stored: &[u8]) -> &mut Self {
        fn first<const N: usize>(stored: &[u8]) -> [u8; N] {
            *stored.first_chunk().expect("the field lies in its holder")
        }
        match kind {
            Kind::Boolean | Kind::Byte | Kind::Void => self.u8(stored[0]),
            Kind::Char | Kind::Short => self.u16(u16::from_ne_bytes(first(stored))),
            Kind::Int | Kind::Float => self.u32(u32::from_ne_bytes(first(stored))),
            Kind::Long | Kind::Double => self.u64(u64::from_ne_bytes(first(stored))),
            Kind::Reference => self.u64(Obj::address_in(u32::from_ne_bytes(first(stored))) as u64),
        }
    }
}
