//! Stubs for the whole groups of Base64. Java deals with padding, line breaks and errors.

use base64_simd::{Base64, Out, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::{Answer, Low, Nullable, part, short_part};
use crate::compiled::transitions::Caller;
use crate::heap::Obj;

/// How many groups, of three bytes or four characters, are copied out of the heap at a time.
const GROUPS: usize = 128;

fn alphabet(Low(is_for_urls): Low<i8>) -> Base64 {
    if is_for_urls == 0 { STANDARD_NO_PAD } else { URL_SAFE_NO_PAD }
}

pub extern "C" fn encode(
    _: Caller,
    _: Obj,
    bytes: Nullable,
    from: i32,
    end: i32,
    text: Nullable,
    to: i32,
    is_for_urls: Low<i8>,
) -> Answer<()> {
    let alphabet = alphabet(is_for_urls);
    Answer::of(|| {
        let count = end.checked_sub(from).filter(|count| count % 3 == 0)?;
        let bytes = short_part(bytes, from, count)?;
        let text = part::<u8>(text, to, count / 3 * 4)?;
        let (mut plain, mut encoded) = ([0; GROUPS * 3], [0; GROUPS * 4]);
        for offset in (0..bytes.len()).step_by(plain.len()) {
            let plain = &mut plain[..(bytes.len() - offset).min(GROUPS * 3)];
            bytes.read(offset, plain);
            text.write(offset / 3 * 4, alphabet.encode(plain, Out::from_slice(&mut encoded)));
        }
        Some(())
    })
}

/// Decodes up to the first group that has a character outside the alphabet. Returns how many bytes it has written.
/// The last argument tells whether Java will skip such characters, which makes no difference here.
pub extern "C" fn decode(
    _: Caller,
    _: Obj,
    text: Nullable,
    from: i32,
    end: i32,
    bytes: Nullable,
    to: i32,
    is_for_urls: Low<i8>,
    _: Low<i8>,
) -> Answer<i32> {
    let alphabet = alphabet(is_for_urls);
    let is_digit =
        |digit: &&u8| digit.is_ascii_alphanumeric() || alphabet.charset()[62..].contains(digit);
    Answer::of(|| {
        let text = short_part(text, from, end.checked_sub(from)?)?;
        let bytes = part::<u8>(bytes, to, (bytes?.length() as i32).checked_sub(to)?)?;
        let groups = (text.len() / 4).min(bytes.len() / 3);
        let (mut encoded, mut plain) = ([0; GROUPS * 4], [0; GROUPS * 3]);
        let mut done = 0;
        loop {
            let encoded = &mut encoded[..(groups - done).min(GROUPS) * 4];
            text.read(done * 4, encoded);
            let valid = match alphabet.check(encoded) {
                Ok(()) => encoded.len() / 4,
                Err(_) => encoded.iter().take_while(is_digit).count() / 4,
            };
            let plain = alphabet.decode(&encoded[..valid * 4], Out::from_slice(&mut plain));
            bytes.write(done * 3, plain.expect("the groups are whole and valid"));
            done += valid;
            if valid < GROUPS {
                return Some(done as i32 * 3);
            }
        }
    })
}
