//! Unloaded classes that have yet to be reported.
//!
//! A collection can only record them. The service thread reports them afterwards, when their metadata
//! is gone, so each record has a copy of all that the event needs.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};

use fathom_vm::tool::{Class, ClassId, Key};
use parking_lot::Mutex;

use super::transport::Waker;

/// One class, for one request.
pub struct Unload {
    pub class: ClassId,
    pub key: Key,
    pub name: String,
    pub signature: String,
}

pub struct Unloads {
    noted: Mutex<Vec<Unload>>,
    /// Whether any class has gone since the service thread last looked.
    has_changed: AtomicBool,
    service: Waker,
}

impl Unloads {
    pub fn new(service: Waker) -> Self {
        Self { noted: Mutex::default(), has_changed: false.into(), service }
    }

    pub fn note_any(&self) {
        if !self.has_changed.swap(true, Ordering::SeqCst) {
            self.service.wake();
        }
    }

    pub fn note(&self, key: Key, class: &'static Class) {
        let unload = Unload {
            class: class.id(),
            key,
            name: class.java_name(),
            signature: class.signature(),
        };
        self.noted.lock().push(unload);
    }

    /// Whether any class has been unloaded since the last call.
    pub fn take_change(&self) -> bool {
        self.has_changed.swap(false, Ordering::SeqCst)
    }

    pub fn is_empty(&self) -> bool {
        self.noted.lock().is_empty()
    }

    /// By class, and for each class the newest request first.
    pub fn take_all(&self) -> Vec<Unload> {
        let mut noted = std::mem::take(&mut *self.noted.lock());
        noted.sort_unstable_by_key(|unload| (unload.class, Reverse(unload.key)));
        noted
    }
}
