//! Making and interning `java.lang.String`s. The functions that read one are the heap's, and are also found here.

use std::hash::Hasher;

use fathom_classfile::Kind;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::heap;
use crate::heap::strings::{LATIN1, UTF16, contents};
pub use crate::heap::strings::{length, to_rust, to_utf16, units};
use crate::heap::{Handle, Obj, SharedSlice};
use crate::model::Root;
use crate::model::Strength;
use crate::model::{Weak, known};
use crate::replay;
use crate::replay::Event;
use crate::threads::{Result, Thread};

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
    let class = known::STRING.loaded(thread)?;
    let string = heap::new_instance(thread, class)?;
    thread.scope(|thread| {
        let value = heap::new_primitive_array(thread, Kind::Byte, bytes.len())?.get(thread);
        value.elements().write(0, bytes);
        string.get(thread).set_ref(&known::STRING_VALUE, Some(value));
        string.get(thread).set(&known::STRING_CODER, coder);
        Ok(string)
    })
}

/// Interned strings by the hash of their contents. They are held weakly.
struct Interned {
    by_hash: FxHashMap<u64, Vec<Weak>>,
    /// Collected strings are swept out when the table grows to this size.
    sweep_at: usize,
}

static INTERNED: Mutex<Interned> =
    Mutex::new(Interned { by_hash: FxHashMap::with_hasher(FxBuildHasher), sweep_at: 4096 });

fn hash(bytes: SharedSlice<u8>) -> u64 {
    let mut hasher = FxHasher::default();
    bytes.in_pieces(|piece| hasher.write(piece));
    hasher.finish()
}

pub fn intern(thread: &Thread, string: Handle) -> Handle {
    let wanted = contents(string.get(thread));
    let mut table = INTERNED.lock();
    if table.by_hash.len() >= table.sweep_at {
        table.by_hash.retain(|_, strings| strings.iter().any(|string| !string.is_collected()));
        table.sweep_at = table.sweep_at.max(table.by_hash.len() * 2);
    }
    let strings = table.by_hash.entry(hash(wanted.0)).or_default();
    let is_equal = |other: &Weak| other.get(thread).is_some_and(|other| contents(other) == wanted);
    let found = strings.iter().find(|other| is_equal(other)).and_then(|found| found.get(thread));
    // Whether an equal string has been collected depends on the collector.
    match (replay::input(thread, Event::Intern, || found.is_some()), found) {
        (true, Some(found)) => return thread.handle(found),
        (true, None) => replay::diverge(thread, "a string that was interned is missing"),
        (false, _) => strings.retain(|other| !other.is_collected() && !is_equal(other)),
    }
    let strength = if replay::is_replay() { Strength::Debugger } else { Strength::Weak };
    strings.reserve_exact(1);
    strings.push(Weak(Root::new(strength, Some(string.get(thread)))));
    string
}

/// Whether this very object is an interned string.
pub fn is_interned(thread: &Thread, object: Obj) -> bool {
    if !known::STRING.is(object.class()) {
        return false;
    }
    let table = INTERNED.lock();
    let mut candidates = table.by_hash.get(&hash(contents(object).0)).into_iter().flatten();
    candidates.any(|string| string.get(thread) == Some(object))
}

pub fn new_interned(thread: &mut Thread, text: &str) -> Result<Handle> {
    let string = new(thread, text)?;
    Ok(intern(thread, string))
}
