//! Stubs for the compression functions of MD5, SHA-1 and SHA-2, and for GCM's hash.

use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::{Answer, Nullable, first, part, short_part};
use crate::compiled::transitions::Caller;
use crate::heap::{Obj, Primitive};
use crate::model::known::{KnownField, known_classes};

known_classes! {
    MD5 = "sun/security/provider/MD5" {
        MD5_STATE = "state",
    }
    SHA1 = "sun/security/provider/SHA" {
        SHA1_STATE = "state",
    }
    SHA256 = "sun/security/provider/SHA2" {
        SHA256_STATE = "state",
    }
    SHA512 = "sun/security/provider/SHA5" {
        SHA512_STATE = "state",
    }
}

pub const MD5_FIELDS: &[&KnownField] = &[&MD5_STATE];
pub const SHA1_FIELDS: &[&KnownField] = &[&SHA1_STATE];
pub const SHA256_FIELDS: &[&KnownField] = &[&SHA256_STATE];
pub const SHA512_FIELDS: &[&KnownField] = &[&SHA512_STATE];

#[inline(always)]
fn compress<Word: Primitive, const WORDS: usize, const BLOCK: usize>(
    state: Nullable,
    bytes: Nullable,
    from: i32,
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
) -> Answer<()> {
    Answer::of(|| {
        let block = first(part(bytes, from, BLOCK as i32)?)?;
        let mut words = first(state?.elements())?;
        function(&mut words, &[block]);
        state?.elements().write(0, &words);
        Some(())
    })
}

pub extern "C" fn md5(_: Caller, digest: Obj, bytes: Nullable, from: i32) -> Answer<()> {
    compress(digest.get_ref(&MD5_STATE), bytes, from, md5::block_api::compress)
}

pub extern "C" fn sha1(_: Caller, digest: Obj, bytes: Nullable, from: i32) -> Answer<()> {
    compress(digest.get_ref(&SHA1_STATE), bytes, from, sha1::block_api::compress)
}

pub extern "C" fn sha256(_: Caller, digest: Obj, bytes: Nullable, from: i32) -> Answer<()> {
    compress(digest.get_ref(&SHA256_STATE), bytes, from, sha2::block_api::compress256)
}

pub extern "C" fn sha512(_: Caller, digest: Obj, bytes: Nullable, from: i32) -> Answer<()> {
    compress(digest.get_ref(&SHA512_STATE), bytes, from, sha2::block_api::compress512)
}

/// The state and the key are each two longs, the high one first.
pub extern "C" fn ghash(
    _: Caller,
    bytes: Nullable,
    from: i32,
    blocks: i32,
    state: Nullable,
    key: Nullable,
) -> Answer<()> {
    const BLOCK: usize = 16;
    let number_in = |longs: Nullable| {
        let [high, low] = first::<u64, 2>(longs?.elements())?;
        Some(u128::from(high) << 64 | u128::from(low))
    };
    Answer::of(|| {
        let bytes = short_part(bytes, from, blocks.checked_mul(BLOCK as i32)?)?;
        let mut hash = GHash::new(&number_in(key)?.to_be_bytes().into());
        // The crate starts from zero. Adding the state to the first block comes to the same.
        let start = u128::from_be_bytes(first(bytes)?) ^ number_in(state)?;
        hash.update(&[start.to_be_bytes().into()]);
        let rest = bytes.part(BLOCK..bytes.len())?;
        rest.in_pieces(|piece| hash.update(ghash::Block::slice_as_chunks(piece).0));
        let result = u128::from_be_bytes(hash.finalize().into());
        state?.elements().write(0, &[(result >> 64) as u64, result as u64]);
        Some(())
    })
}
