//! Keeps arbitrary bytes in the launcher's strings.
//!
//! Arguments are bytes. They can be decoded only once the locale is known, and a file's name need not
//! be text at all. So a byte that is not valid UTF-8 is stored as one of the last 128 private-use
//! characters, and restored when it is used.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const ESCAPES: u32 = 0x10_FF00;

fn stand_in(byte: u8) -> char {
    char::from_u32(ESCAPES + u32::from(byte)).expect("the last plane is whole")
}

fn stands_for(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPES)?).ok().filter(|byte| !byte.is_ascii())
}

pub(super) fn escape(bytes: &OsStr) -> String {
    let mut word = String::new();
    for chunk in bytes.as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match stands_for(character) {
                Some(_) => word.extend(character.to_string().bytes().map(stand_in)),
                None => word.push(character),
            }
        }
        word.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    word
}

/// The bytes that a string from the launcher stands for.
pub fn bytes_of(word: &str) -> OsString {
    let mut bytes = Vec::with_capacity(word.len());
    for character in word.chars() {
        match stands_for(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}

/// The text that Java code is to see for a string from the launcher.
pub fn text_of(word: &str) -> String {
    fathom_vm::decode_in_locale(&bytes_of(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_as_they_were() {
        for bytes in
            [&b"caf\xE9"[..], "café".as_bytes(), "\u{10FFE9}\u{10FF41}".as_bytes(), b"\xF4\x8F="]
        {
            let bytes = OsStr::from_bytes(bytes);
            assert_eq!(bytes_of(&escape(bytes)), bytes);
        }
    }
}
