//! Stubs for the checksums of `java.util.zip`.

use super::{Answer, Nullable, part};
use crate::compiled::transitions::Caller;

pub extern "C" fn crc32(
    _: Caller,
    so_far: u32,
    bytes: Nullable,
    from: i32,
    count: i32,
) -> Answer<i32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
    Answer::of(|| {
        part(bytes, from, count)?.in_pieces(|piece| hasher.update(piece));
        Some(hasher.finalize().cast_signed())
    })
}

pub extern "C" fn crc32_of_byte(_: Caller, so_far: u32, byte: i32) -> Answer<i32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
    hasher.update(&[byte as u8]);
    Answer::new(hasher.finalize().cast_signed())
}

/// Java keeps the complement of the checksum between updates.
pub extern "C" fn crc32c(
    _: Caller,
    complement: u32,
    bytes: Nullable,
    from: i32,
    end: i32,
) -> Answer<i32> {
    let mut sum = !complement;
    Answer::of(|| {
        let bytes = part(bytes, from, end.checked_sub(from)?)?;
        bytes.in_pieces(|piece| sum = crc32c::crc32c_append(sum, piece));
        Some(!sum.cast_signed())
    })
}

pub extern "C" fn adler32(
    _: Caller,
    so_far: u32,
    bytes: Nullable,
    from: i32,
    count: i32,
) -> Answer<i32> {
    let mut hasher = simd_adler32::Adler32::from_checksum(so_far);
    Answer::of(|| {
        part(bytes, from, count)?.in_pieces(|piece| hasher.write(piece));
        Some(hasher.finish().cast_signed())
    })
}
