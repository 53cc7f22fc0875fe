//! Modified UTF-8 (JVMS 4.4.7).
//!
//! Java strings may hold lone surrogates, which the CESU-8 crates refuse, so this goes by way of
//! UTF-16 code units.

use std::borrow::Cow;

/// The code units that `bytes` encode, or `None` if they are malformed.
pub fn to_utf16(mut bytes: &[u8]) -> Option<Vec<u16>> {
    let low_six = |byte: u8| u16::from(byte & 0x3f);
    let mut units = Vec::with_capacity(bytes.len());
    loop {
        let (unit, length) = match *bytes {
            [] => return Some(units),
            [a @ 0x01..=0x7f, ..] => (u16::from(a), 1),
            [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (u16::from(a & 0x1f) << 6 | low_six(b), 2),
            [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
                (u16::from(a & 0x0f) << 12 | low_six(b) << 6 | low_six(c), 3)
            }
            _ => return None,
        };
        units.push(unit);
        bytes = &bytes[length..];
    }
}

/// Encodes code units, lone surrogates included.
pub fn from_utf16(units: &[u16]) -> Vec<u8> {
    let continuation = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    let mut bytes = Vec::with_capacity(units.len());
    for &unit in units {
        match unit {
            0x01..=0x7f => bytes.push(unit as u8),
            0 | 0x80..=0x7ff => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([
                0xe0 | (unit >> 12) as u8,
                continuation(unit >> 6),
                continuation(unit),
            ]),
        }
    }
    bytes
}

/// Encodes text. It is borrowed unless it has a NUL or a supplementary character.
pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    if is_same_in_both_encodings(text.as_bytes()) {
        return Cow::Borrowed(text.as_bytes());
    }
    Cow::Owned(from_utf16(&text.encode_utf16().collect::<Vec<_>>()))
}

/// The text that `bytes` encode, or `None` if they are malformed. Lone surrogates become U+FFFD.
#[inline]
pub fn to_str(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if is_plain_ascii(bytes) {
        // SAFETY: ASCII is UTF-8.
        return Some(Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) }));
    }
    decode(bytes)
}

/// Whether every byte is in `1..=0x7f`. Nearly all of a class's text is, and is short.
#[inline]
fn is_plain_ascii(bytes: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let Some(&last) = bytes.last_chunk() else {
        return bytes.iter().all(|byte| (1..=0x7f).contains(byte));
    };
    // Subtracting one sets the top bit of a zero byte.
    let marks = |word| {
        let word = u64::from_ne_bytes(word);
        word | word.wrapping_sub(ONES)
    };
    let all = bytes.as_chunks().0.iter().fold(marks(last), |all, &word| all | marks(word));
    all & (ONES << 7) == 0
}

#[cold]
fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    match str::from_utf8(bytes) {
        Ok(text) => is_same_in_both_encodings(bytes).then_some(Cow::Borrowed(text)),
        Err(_) => Some(Cow::Owned(String::from_utf16_lossy(&to_utf16(bytes)?))),
    }
}

/// Whether valid UTF-8 is also modified UTF-8: it has no NUL and no four-byte sequence.
fn is_same_in_both_encodings(utf8: &[u8]) -> bool {
    // Without an early exit the loop is vectorised.
    utf8.iter().fold(true, |alike, byte| alike & (0x01..0xf0).contains(byte))
}
