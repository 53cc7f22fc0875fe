//! Stubs for the bytes of strings.

use super::{Answer, Nullable, part};
use crate::compiled::transitions::Caller;

pub extern "C" fn equals(_: Caller, one: Nullable, other: Nullable) -> Answer<bool> {
    Answer::of(|| Some(one?.elements::<u8>() == other?.elements::<u8>()))
}

pub extern "C" fn compare(_: Caller, one: Nullable, other: Nullable) -> Answer<i32> {
    Answer::of(|| {
        let one = one?.elements::<u8>();
        let other = other?.elements::<u8>();
        let index = one.common_prefix(other);
        Some(match one.get(index).zip(other.get(index)) {
            Some((left, right)) => i32::from(left) - i32::from(right),
            None => one.len() as i32 - other.len() as i32,
        })
    })
}

pub extern "C" fn hash(_: Caller, text: Nullable) -> Answer<i32> {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    // Four bytes at a time, which shortens the chain of dependent multiplications.
    let step_four = |hash: i32, chunk: &[u8; 4]| {
        hash.wrapping_mul(31_i32.pow(4)).wrapping_add(chunk.iter().fold(0, step))
    };
    Answer::of(|| {
        let text = text?.elements::<u8>();
        if text.is_short() {
            return Some(text.iter().fold(0, |hash, byte| step(hash, &byte)));
        }
        let mut hash = 0;
        text.in_pieces(|piece| {
            let (chunks, rest) = piece.as_chunks();
            hash = rest.iter().fold(chunks.iter().fold(hash, step_four), step);
        });
        Some(hash)
    })
}

fn found_after(from: i32, distance: Option<usize>) -> i32 {
    distance.map_or(-1, |distance| from + distance as i32)
}

pub extern "C" fn index_of_char(
    _: Caller,
    text: Nullable,
    wanted: i32,
    from: i32,
    end: i32,
) -> Answer<i32> {
    Answer::of(|| {
        let searched = part(text, from, end.checked_sub(from)?)?;
        Some(found_after(from, searched.position(wanted.try_into().ok()?)))
    })
}

pub extern "C" fn index_of(
    _: Caller,
    text: Nullable,
    length: i32,
    wanted: Nullable,
    wanted_length: i32,
    from: i32,
) -> Answer<i32> {
    Answer::of(|| {
        let searched = part(text, from, length.checked_sub(from)?)?;
        let wanted = part(wanted, 0, wanted_length)?;
        let first = wanted.get(0)?;
        let mut rest = searched;
        while let Some(start) = rest.position(first) {
            rest = rest.part(start..rest.len())?;
            if rest.common_prefix(wanted) == wanted.len() {
                return Some(found_after(from, Some(searched.len() - rest.len())));
            }
            rest = rest.part(1..rest.len())?;
        }
        Some(-1)
    })
}

pub extern "C" fn inflate(
    _: Caller,
    bytes: Nullable,
    from: i32,
    chars: Nullable,
    to: i32,
    count: i32,
) -> Answer<()> {
    Answer::of(|| {
        let source = part::<u8>(bytes, from, count)?;
        part::<u16>(chars, to, count)?.write_converted(source, u16::from);
        Some(())
    })
}

/// Copies characters to bytes, up to the first with a bit outside `HIGHEST`, and gives their number.
///
/// Unless `MAY_STOP`, it declines text with such a character. The JDKs' `compress` return different results for it.
pub extern "C" fn narrow<const HIGHEST: u16, const MAY_STOP: bool>(
    _: Caller,
    chars: Nullable,
    from: i32,
    bytes: Nullable,
    to: i32,
    count: i32,
) -> Answer<i32> {
    Answer::of(|| {
        let source = part::<u16>(chars, from, count)?;
        let target = part::<u8>(bytes, to, count)?;
        let length = source.prefix_within(HIGHEST);
        let prefix = source.part(0..length).filter(|_| MAY_STOP || length == source.len())?;
        target.write_converted(prefix, |unit| unit as u8);
        Some(length as i32)
    })
}

pub extern "C" fn has_negatives(_: Caller, bytes: Nullable, from: i32, count: i32) -> Answer<bool> {
    Answer::of(|| Some(!part::<u8>(bytes, from, count)?.is_ascii()))
}

pub extern "C" fn count_positives(
    _: Caller,
    bytes: Nullable,
    from: i32,
    count: i32,
) -> Answer<i32> {
    Answer::of(|| part::<u8>(bytes, from, count)?.is_ascii().then_some(count))
}
