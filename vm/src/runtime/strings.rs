//! `java.lang.String`: making them, reading them and interning them. Strings are always compact.

use std::hash::BuildHasher;
use std::ops::Range;

use fathom_classfile::Kind;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Result;
use crate::classes::known;
use crate::heap::{self, Handle, Obj, Weak};
use crate::threads::Thread;

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

pub fn new(thread: &mut Thread, text: &str) -> Result<Handle> {
    if text.is_ascii() {
        return from_bytes(thread, text.as_bytes(), LATIN1);
    }
    from_utf16(thread, &text.encode_utf16().collect::<Vec<_>>())
}

pub fn from_utf16(thread: &mut Thread, units: &[u16]) -> Result<Handle> {
    match units.iter().map(|&unit| u8::try_from(unit)).collect::<std::result::Result<Vec<u8>, _>>()
    {
        Ok(latin1) => from_bytes(thread, &latin1, LATIN1),
        Err(_) => from_bytes(
            thread,
            &units.iter().flat_map(|unit| unit.to_ne_bytes()).collect::<Vec<_>>(),
            UTF16,
        ),
    }
}

fn from_bytes(thread: &mut Thread, bytes: &[u8], coder: u8) -> Result<Handle> {
    let class = known::STRING.load(thread)?;
    let string = heap::new_instance(thread, class)?;
    thread.scope(|thread| {
        let value = heap::new_primitive_array(thread, Kind::Byte, bytes.len())?.get(thread);
        value.write_elements(0, bytes);
        string.get(thread).set_ref(&known::STRING_VALUE, Some(value));
        string.get(thread).set(&known::STRING_CODER, coder);
        Ok(string)
    })
}

/// A string's bytes and coder. One whose constructor has not run is empty.
fn contents(string: Obj<'_>) -> (&[u8], u8) {
    (
        string.get_ref(&known::STRING_VALUE).map_or(&[], Obj::elements),
        string.get(&known::STRING_CODER),
    )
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
    match contents(string) {
        (bytes, LATIN1) => bytes[range].iter().map(|&byte| byte.into()).collect(),
        (bytes, _) => {
            bytes.as_chunks().0[range].iter().map(|&pair| u16::from_ne_bytes(pair)).collect()
        }
    }
}

/// Like [`to_rust`], but it allocates nothing.
pub fn chars(string: Obj<'_>) -> impl Iterator<Item = char> {
    let (bytes, coder) = contents(string);
    let unit = |bytes: &[u8]| bytes.try_into().map_or(bytes[0].into(), u16::from_ne_bytes);
    let units = bytes.chunks(if coder == LATIN1 { 1 } else { 2 }).map(unit);
    char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// Unpaired surrogates become U+FFFD.
pub fn to_rust(string: Obj) -> String {
    match contents(string) {
        (bytes, LATIN1) => bytes.iter().map(|&byte| char::from(byte)).collect(),
        _ => String::from_utf16_lossy(&to_utf16(string)),
    }
}

/// Interned strings by the hash of their contents. They are held weakly.
struct Interned {
    by_hash: FxHashMap<u64, Vec<Weak>>,
    /// Collected strings are swept out when the table grows to this size.
    sweep_at: usize,
}

static INTERNED: Mutex<Interned> =
    Mutex::new(Interned { by_hash: FxHashMap::with_hasher(FxBuildHasher), sweep_at: 4096 });

pub fn intern(thread: &Thread, string: Handle) -> Handle {
    let wanted = contents(string.get(thread));
    let mut table = INTERNED.lock();
    if table.by_hash.len() >= table.sweep_at {
        table.by_hash.retain(|_, strings| strings.iter().any(|string| !string.is_collected()));
        table.sweep_at = table.sweep_at.max(table.by_hash.len() * 2);
    }
    let strings = table.by_hash.entry(FxBuildHasher.hash_one(wanted)).or_default();
    if let Some(found) = strings
        .iter()
        .filter_map(|other| other.get(thread))
        .find(|&other| contents(other) == wanted)
    {
        return thread.handle(found);
    }
    strings.retain(|other| !other.is_collected());
    strings.reserve_exact(1);
    strings.push(Weak::new(thread, string));
    string
}

pub fn new_interned(thread: &mut Thread, text: &str) -> Result<Handle> {
    let string = new(thread, text)?;
    Ok(intern(thread, string))
}
