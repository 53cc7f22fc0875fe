//! A cursor over big-endian data that cannot read past its end.

use crate::error::{FormatError, Result};

#[derive(Clone)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

#[cold]
fn truncated() -> FormatError {
    FormatError::plain("Truncated class file")
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(truncated)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk().ok_or_else(truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// All that is left.
    #[inline]
    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    /// A constant pool index, where zero stands for none.
    #[inline]
    pub fn optional_index(&mut self) -> Result<Option<u16>> {
        Ok(Some(self.u16()?).filter(|&index| index != 0))
    }

    /// A two-byte count and that many items.
    #[inline]
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = usize::from(self.u16()?);
        let mut items = Vec::with_capacity(count.min(self.0.len()));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
