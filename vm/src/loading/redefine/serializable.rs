//! Keeping serializable lambdas readable when they are renamed.
//!
//! javac's `$deserializeLambda$` begins with a string switch on the lambda's name, so its code has the names' hash codes.

use fathom_classfile::{ClassFile, Instruction, MethodInfo, bytecode};
use rustc_hash::FxHashMap;

const LOOKUPSWITCH: u8 = 0xAB;
/// A key and an offset, or the default offset and the count.
const PAIR: usize = 8;

pub(super) fn is_deserializer(file: &ClassFile, info: &MethodInfo) -> bool {
    file.pool.utf8(info.name) == Some("$deserializeLambda$")
}

/// The file's bytes, with that switch made for the new `names`. `None` if two of them have one hash code.
pub(super) fn with_new_hashes(
    file: &ClassFile,
    names: &FxHashMap<&str, String>,
) -> Option<Vec<u8>> {
    let mut bytes = file.bytes.to_vec();
    let Some(cases) = cases_of_switch(file) else { return Some(bytes) };
    let start = cases.as_ptr().addr() - file.bytes.as_ptr().addr();
    let hashes: FxHashMap<_, _> =
        names.iter().map(|(old, new)| (hash_code(old), hash_code(new))).collect();
    let key = |&[a, b, c, d, ..]: &[u8; PAIR]| i32::from_be_bytes([a, b, c, d]);
    let (pairs, _) = bytes[start..][..cases.len()].as_chunks_mut::<PAIR>();
    for pair in pairs.iter_mut() {
        if let Some(hash) = hashes.get(&key(pair)) {
            pair[..size_of::<i32>()].copy_from_slice(&hash.to_be_bytes());
        }
    }
    pairs.sort_by_key(key);
    let is_distinct = pairs.is_sorted_by(|first, second| key(first) < key(second));
    is_distinct.then_some(bytes)
}

/// The pairs of the deserializer's first switch.
fn cases_of_switch<'f>(file: &'f ClassFile) -> Option<&'f [u8]> {
    let info = file.methods.iter().find(|info| is_deserializer(file, info))?;
    let code = info.code.as_ref()?.bytecode;
    let mut bci = 0;
    loop {
        let (instruction, next) = bytecode::decode(code, bci).ok()?;
        if let Instruction::Switch = instruction {
            let first = (bci + 1).next_multiple_of(size_of::<i32>()) + PAIR;
            return code.get(first..next).filter(|_| code[bci] == LOOKUPSWITCH);
        }
        bci = next;
    }
}

/// As `String.hashCode`.
fn hash_code(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}
