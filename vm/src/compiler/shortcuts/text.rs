//! Shortcuts for the bytes of strings.

use super::arrays::common_length;
use super::{Answer, Nullable, part};
use crate::compiled::transitions::Caller;
use crate::heap::Obj;

pub extern "C" fn equals(_: Caller, one: Nullable, other: Nullable) -> Answer {
    Answer::of(|| Some((one?.elements::<u8>() == other?.elements::<u8>()).into()))
}

pub extern "C" fn compare(_: Caller, one: Nullable, other: Nullable) -> Answer {
    Answer::of(|| {
        let (one, other) = (one?.elements::<u8>(), other?.elements::<u8>());
        let index = common_length(one, other);
        Some(match one.get(index).zip(other.get(index)) {
            Some((&left, &right)) => i64::from(left) - i64::from(right),
            None => one.len() as i64 - other.len() as i64,
        })
    })
}

pub extern "C" fn hash(_: Caller, text: Nullable) -> Answer {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    // The hash of each chunk does not wait for that of the one before.
    let leap = |hash: i32, chunk: &[u8; 4]| {
        hash.wrapping_mul(31_i32.pow(4)).wrapping_add(chunk.iter().fold(0, step))
    };
    Answer::of(|| {
        let (chunks, rest) = text?.elements::<u8>().as_chunks();
        Some(rest.iter().fold(chunks.iter().fold(0, leap), step).into())
    })
}

fn found_after(from: i32, distance: Option<usize>) -> i64 {
    distance.map_or(-1, |distance| i64::from(from) + distance as i64)
}

pub extern "C" fn index_of_char(thread: Caller, text: Nullable, wanted: i32, from: i32) -> Answer {
    index_of_char_before(thread, text, wanted, from, text.map_or(0, Obj::length) as i32)
}

pub extern "C" fn index_of_char_before(
    _: Caller,
    text: Nullable,
    wanted: i32,
    from: i32,
    end: i32,
) -> Answer {
    Answer::of(|| {
        let searched = part(text, from, end.checked_sub(from)?)?;
        Some(found_after(from, memchr::memchr(wanted.try_into().ok()?, searched)))
    })
}

pub extern "C" fn index_of(
    _: Caller,
    text: Nullable,
    length: i32,
    wanted: Nullable,
    wanted_length: i32,
    from: i32,
) -> Answer {
    Answer::of(|| {
        let searched = part(text, from, length.checked_sub(from)?)?;
        let wanted = part(wanted, 0, wanted_length)?;
        let mut starts = memchr::memchr_iter(*wanted.first()?, searched);
        Some(found_after(from, starts.find(|&start| searched[start..].starts_with(wanted))))
    })
}

pub extern "C" fn inflate(
    _: Caller,
    bytes: Nullable,
    from: i32,
    chars: Nullable,
    to: i32,
    count: i32,
) -> Answer {
    Answer::of(|| {
        let source = part::<u8>(bytes, from, count)?;
        part::<u16>(chars, to, count)?;
        chars?.write_each(to as usize, source.iter().map(|&byte| u16::from(byte)));
        Some(0)
    })
}

/// The JDKs differ in what they give for text that does not fit, so that is left to them.
pub extern "C" fn compress(
    _: Caller,
    chars: Nullable,
    from: i32,
    bytes: Nullable,
    to: i32,
    count: i32,
) -> Answer {
    Answer::of(|| {
        let source = part::<u16>(chars, from, count)?;
        part::<u8>(bytes, to, count)?;
        u8::try_from(source.iter().fold(0, |bits, unit| bits | unit)).ok()?;
        bytes?.write_each(to as usize, source.iter().map(|&unit| unit as u8));
        Some(count.into())
    })
}

pub extern "C" fn has_negatives(_: Caller, bytes: Nullable, from: i32, count: i32) -> Answer {
    Answer::of(|| Some((!part::<u8>(bytes, from, count)?.is_ascii()).into()))
}

pub extern "C" fn count_positives(_: Caller, bytes: Nullable, from: i32, count: i32) -> Answer {
    Answer::of(|| part::<u8>(bytes, from, count)?.is_ascii().then_some(count.into()))
}
