//! Reading a `java.lang.String`. Strings are always compact.

use std::ops::Range;

use super::{Obj, SharedSlice};
use crate::model::known;

pub const LATIN1: u8 = 0;

pub const UTF16: u8 = 1;

/// A string's bytes and coder. One whose constructor has not run is empty.
pub fn contents(string: Obj<'_>) -> (SharedSlice<'_, u8>, u8) {
    let bytes = string.get_ref(&known::STRING_VALUE).map(Obj::elements);
    (bytes.unwrap_or_default(), string.get(&known::STRING_CODER))
}

/// The number of UTF-16 units.
pub fn length(string: Obj) -> usize {
    let (bytes, coder) = contents(string);
    bytes.len() >> coder
}

pub fn to_utf16(string: Obj) -> Vec<u16> {
    units(string, 0..length(string))
}

/// The UTF-16 units in a range that lies within the string.
pub fn units(string: Obj, range: Range<usize>) -> Vec<u16> {
    let (bytes, coder) = contents(string);
    let part = bytes.part(range.start << coder..range.end << coder);
    let bytes = part.expect("the range lies within the string").to_vec();
    match coder {
        LATIN1 => bytes.into_iter().map(u16::from).collect(),
        _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

/// Like [`to_rust`], but it allocates nothing.
pub fn chars(string: Obj<'_>) -> impl Iterator<Item = char> {
    let (bytes, coder) = contents(string);
    let mut bytes = bytes.iter();
    let units = std::iter::from_fn(move || match coder {
        LATIN1 => bytes.next().map(u16::from),
        _ => Some(u16::from_ne_bytes([bytes.next()?, bytes.next()?])),
    });
    char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// Unpaired surrogates become U+FFFD.
pub fn to_rust(string: Obj) -> String {
    match contents(string) {
        (bytes, LATIN1) => bytes.iter().map(char::from).collect(),
        _ => String::from_utf16_lossy(&to_utf16(string)),
    }
}
