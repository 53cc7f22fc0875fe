//! Strings. C always gets a copy, since a compact string has no UTF-16 to point at.

use std::borrow::Cow;

use fathom_classfile::mutf8;

use super::arguments::{Out, wrong_type};
use super::buffers::Loan;
use super::{Items, Ref, Text, buffers, entry_points};
use crate::heap::{Handle, Obj};
use crate::model::known;
use crate::runtime::strings;
use crate::threads::{Exception, Result, Thread};

/// Unlike [`Text::nullable`], this keeps unpaired surrogates.
pub fn from_c(thread: &mut Thread, text: Text) -> Result<Option<Handle>> {
    let Some(text) = text.c_str() else { return Ok(None) };
    let string =
        match (!text.to_bytes().is_ascii()).then(|| mutf8::to_utf16(text.to_bytes())).flatten() {
            Some(units) => strings::from_utf16(thread, &units),
            None => strings::new(thread, &leniently(text.to_bytes())),
        };
    string.map(Some)
}

/// Decodes standard UTF-8, and reads each invalid byte as Latin-1. HotSpot does the same, and the JDK's `libinstrument`
/// relies on it for an agent's options.
fn leniently(bytes: &[u8]) -> Cow<'_, str> {
    let characters = bytes.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().chain(chunk.invalid().iter().map(|&byte| char::from(byte)))
    });
    str::from_utf8(bytes).map_or_else(|_| characters.collect(), Cow::Borrowed)
}

fn string_of(thread: &mut Thread, string: Ref) -> Result<Obj<'_>> {
    let string = string.object(thread)?;
    match string.class(thread) {
        class if known::STRING.is(class) => Ok(string.get(thread)),
        other => Err(wrong_type(thread, other, "a java.lang.String")),
    }
}

fn to_modified_utf8(thread: &mut Thread, string: Ref) -> Result<Vec<u8>> {
    Ok(mutf8::from_utf16(&strings::to_utf16(string_of(thread, string)?)))
}

pub fn region(thread: &mut Thread, string: Ref, start: i32, length: i32) -> Result<Vec<u16>> {
    let string = string_of(thread, string)?;
    let range = super::arrays::range_within(strings::length(string), start, length);
    let units = range.map(|range| strings::units(string, range));
    units.ok_or_else(|| thread.throw_bare(Exception::StringIndexOutOfBounds))
}

entry_points! {
    fn new(thread: &mut Thread, units: Items<u16>) -> Result<Handle> {
        super::arrays::expect_length(thread, units.count())?;
        strings::from_utf16(thread, units.as_slice())
    }

    fn new_utf(thread: &mut Thread, text: Text) -> Result<Option<Handle>> {
        from_c(thread, text)
    }

    fn get_length(thread: &mut Thread, string: Ref) -> Result<i32> {
        Ok(strings::length(string_of(thread, string)?) as i32)
    }

    fn get_utf_length(thread: &mut Thread, string: Ref) -> Result<i32> {
        Ok(to_modified_utf8(thread, string)?.len().try_into().unwrap_or(i32::MAX))
    }

    fn get_utf_length_as_long(thread: &mut Thread, string: Ref) -> Result<i64> {
        Ok(to_modified_utf8(thread, string)?.len() as i64)
    }

    fn get_chars(thread: &mut Thread, string: Ref, is_copy: Out<bool>) -> Result<*mut u16> {
        let units = strings::to_utf16(string_of(thread, string)?);
        is_copy.set(true);
        buffers::terminated_copy(thread, &units, Loan::Chars, string)
    }

    fn get_utf_chars(thread: &mut Thread, string: Ref, is_copy: Out<bool>) -> Result<*mut u8> {
        let bytes = to_modified_utf8(thread, string)?;
        is_copy.set(true);
        buffers::terminated_copy(thread, &bytes, Loan::Utf, string)
    }
}
