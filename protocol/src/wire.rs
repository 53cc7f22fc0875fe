//! How data is laid out inside a packet.
//!
//! Numbers are big-endian. A list or a string is an `int` count and then its elements. A count is
//! checked against the bytes that remain before anything is allocated for it.

use bytes::Bytes;

use crate::{CommandId, ErrorCode};

/// Why bytes are not the data that was expected of them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// More bytes were needed.
    #[error("the packet ends in the middle of its data")]
    Truncated,
    /// A list's or a string's count is negative or too large.
    #[error("a count of {count} does not fit the {remaining} bytes that follow it")]
    BadCount {
        /// What the packet claims.
        count: i32,
        /// The bytes that follow the count.
        remaining: usize,
    },
    /// A number is none of the constants that may stand there.
    #[error("{value} is not a valid {name}")]
    BadConstant {
        /// The set of constants.
        name: &'static str,
        /// The number.
        value: i32,
    },
    /// The table has no command with these numbers.
    #[error("command {0} is unknown")]
    UnknownCommand(CommandId),
}

/// The error that a server answers an undecodable command with.
impl From<DecodeError> for ErrorCode {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::UnknownCommand(_) => Self::NOT_IMPLEMENTED,
            DecodeError::BadConstant { name: "EventKind", .. } => Self::INVALID_EVENT_TYPE,
            DecodeError::BadConstant { name: "Tag" | "object tag", .. } => Self::INVALID_TAG,
            _ => Self::ILLEGAL_ARGUMENT,
        }
    }
}

/// Data with a JDWP encoding.
pub trait Wire: Sized {
    /// Appends the encoding to `out`.
    fn encode(&self, out: &mut Vec<u8>);
    /// Reads one value, and leaves `input` just after it.
    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError>;
}

/// Encodes the body of a packet.
pub fn to_bytes(data: &impl Wire) -> Bytes {
    let mut out = Vec::new();
    data.encode(&mut out);
    out.into()
}

/// Decodes the body of a packet. Bytes after the data are ignored, as other JDWP peers ignore them.
pub fn from_bytes<T: Wire>(body: &[u8]) -> Result<T, DecodeError> {
    Reader::new(body).read()
}

/// The unread part of a packet's body.
#[derive(Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Decodes the next value.
    pub fn read<T: Wire>(&mut self) -> Result<T, DecodeError> {
        T::decode(self)
    }

    /// How many bytes are unread.
    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    /// Reads the count of a list, each of whose elements takes at least a byte.
    pub(crate) fn count(&mut self) -> Result<usize, DecodeError> {
        let count: i32 = self.read()?;
        let remaining = self.remaining();
        usize::try_from(count)
            .ok()
            .filter(|&count| count <= remaining)
            .ok_or(DecodeError::BadCount { count, remaining })
    }

    fn counted_bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        let count = self.count()?;
        self.0.split_off(..count).ok_or(DecodeError::Truncated)
    }
}

/// A count too large for an `int` also makes the packet too large, which the framing refuses.
pub(crate) fn encode_count(count: usize, out: &mut Vec<u8>) {
    i32::try_from(count).unwrap_or(i32::MAX).encode(out);
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            fn encode(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_be_bytes());
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                let (bytes, rest) = input.0.split_first_chunk().ok_or(DecodeError::Truncated)?;
                input.0 = rest;
                Ok(Self::from_be_bytes(*bytes))
            }
        }
    )*};
}

numbers!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

impl Wire for () {
    fn encode(&self, _: &mut Vec<u8>) {}

    fn decode(_: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(())
    }
}

impl Wire for bool {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(input.read::<u8>()? != 0)
    }
}

/// Standard UTF-8 is written, and modified UTF-8 is read as well. A Java string may hold a lone
/// surrogate, so what is neither becomes U+FFFD, as it does in JDI.
impl Wire for String {
    fn encode(&self, out: &mut Vec<u8>) {
        encode_count(self.len(), out);
        out.extend_from_slice(self.as_bytes());
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(simd_cesu8::mutf8::decode_lossy(input.counted_bytes()?).into_owned())
    }
}

impl Wire for Bytes {
    fn encode(&self, out: &mut Vec<u8>) {
        encode_count(self.len(), out);
        out.extend_from_slice(self);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input.counted_bytes().map(Bytes::copy_from_slice)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        encode_count(self.len(), out);
        for element in self {
            element.encode(out);
        }
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        // Collecting results grows the list element by element; it does not reserve the count.
        (0..input.count()?).map(|_| input.read()).collect()
    }
}
