//! Pins, which let C code use an array's elements where they lie.

use fathom_classfile::Kind;
use parking_lot::Mutex;

use super::{Global, Obj, spaces};
use crate::model::Shape;

static PINNED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Keeps an old array of primitives alive and in its place. Collections go on around it.
pub struct Pin {
    address: usize,
    _alive: Global,
}

impl Pin {
    /// `None` if the array cannot be pinned. Callers then copy it, which is cheap as most such arrays
    /// are young and small.
    pub fn new(object: Obj) -> Option<Self> {
        let is_flat =
            matches!(object.class().shape(), Shape::Array(kind) if kind != Kind::Reference);
        (is_flat && spaces::may_pin_up_to(object.address() + object.size())).then(|| {
            PINNED.lock().push(object.address());
            Self { address: object.address(), _alive: Global::of(object) }
        })
    }

    pub(super) fn addresses() -> Vec<usize> {
        let mut addresses = PINNED.lock().clone();
        addresses.sort_unstable();
        addresses.dedup();
        addresses
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        let mut pinned = PINNED.lock();
        if let Some(index) = pinned.iter().rposition(|&address| address == self.address) {
            pinned.swap_remove(index);
        }
    }
}
