//! A thread's entries into monitors, oldest first, laid out so that compiled code can push and pop.

use std::mem::offset_of;
use std::ops::{Deref, DerefMut};

use super::Thread;
use crate::heap::{Obj, ThreadRoot};
use crate::stack::FrameKey;

/// One entry into a monitor.
#[derive(Clone, Default)]
pub struct LockRecord {
    pub(super) object: ThreadRoot,
    /// The frame that releases it if it ends early. JNI's entries have none.
    pub frame: Option<FrameKey>,
    pub(super) is_reentry: bool,
}

impl LockRecord {
    pub const OBJECT: usize = offset_of!(Self, object);
    /// The address of the frame's header, or zero.
    pub const FRAME: usize = offset_of!(Self, frame);
    pub const IS_REENTRY: usize = offset_of!(Self, is_reentry);

    pub(super) fn slot(&self) -> *mut usize {
        self.object.slot()
    }

    pub fn object<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.object.get(thread).expect("a record in use has its object")
    }
}

/// `start`, `top` and `end` are the addresses of the storage, of its first free record and of its end.
#[derive(Default)]
pub struct LockRecords {
    storage: Vec<LockRecord>,
    start: usize,
    top: usize,
    end: usize,
}

const RECORD: usize = size_of::<LockRecord>();

impl LockRecords {
    pub const START: usize = offset_of!(Self, start);
    pub const TOP: usize = offset_of!(Self, top);
    pub const END: usize = offset_of!(Self, end);

    #[inline]
    fn count(&self) -> usize {
        (self.top - self.start) / RECORD
    }

    #[inline]
    pub(super) fn push(&mut self, record: LockRecord) {
        let index = self.count();
        if self.top == self.end {
            self.storage.resize(index * 2 + 4, LockRecord::default());
            self.start = self.storage.as_mut_ptr() as usize;
            self.end = self.start + self.storage.len() * RECORD;
        }
        self.storage[index] = record;
        self.top = self.start + (index + 1) * RECORD;
    }

    #[inline]
    pub(super) fn remove(&mut self, index: usize) -> LockRecord {
        let record = self[index].clone();
        if index + 1 < self.count() {
            self[index..].rotate_left(1);
        }
        self.top -= RECORD;
        record
    }
}

impl Deref for LockRecords {
    type Target = [LockRecord];

    #[inline]
    fn deref(&self) -> &[LockRecord] {
        &self.storage[..self.count()]
    }
}

impl DerefMut for LockRecords {
    #[inline]
    fn deref_mut(&mut self) -> &mut [LockRecord] {
        let count = self.count();
        &mut self.storage[..count]
    }
}
