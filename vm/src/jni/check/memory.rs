//! Checking the arguments that are neither references nor ids: text, buffers and numbers.

use std::ffi::{CStr, c_char};

use fathom_classfile::mutf8;

use super::functions::Null;
use super::{Check, Place};
use crate::jni::arrays::{ABORT, COMMIT};
use crate::jni::buffers;
use crate::jni::buffers::Loan;
use crate::jni::critical::Regions;
use crate::platform::guard::{Faults, guarded};

impl Check<'_> {
    pub(super) fn pointer(&mut self, word: u64, place: Place) {
        if word == 0 {
            self.null("null", Null::Forbidden, place);
        }
    }

    /// The text lasts until the call returns.
    pub(super) fn text<'t>(&mut self, word: u64, null: Null, place: Place) -> Option<&'t [u8]> {
        if word == 0 {
            self.null("null", null, place);
            return None;
        }
        // SAFETY: the search for the end holds nothing, and a fault in it is caught.
        let text = unsafe { guarded(Faults::All, || CStr::from_ptr(word as *const c_char)) };
        let Some(text) = text.map(CStr::to_bytes) else {
            self.refuse(place.has("text that cannot be read"))
        };
        if !text.is_ascii() && mutf8::to_utf16(text).is_none() {
            self.warn(place.has("text that is not modified UTF-8"));
        }
        Some(text)
    }

    pub(super) fn class_name(&mut self, word: u64, place: Place) {
        if let Some(name @ [b'L', .., b';']) = self.text(word, Null::Tolerated, place) {
            let problem = place.has(format_args!("the descriptor {}", name.escape_ascii()));
            self.warn(format_args!("{problem}, where a class's name is needed"));
        }
    }

    pub(super) fn capacity(&mut self, capacity: i32, place: Place) {
        if capacity < 0 {
            self.refuse(place.has(format_args!("the negative capacity {capacity}")));
        }
    }

    pub(super) fn mode(&mut self, mode: i32, place: Place) {
        if ![0, COMMIT, ABORT].contains(&mode) {
            self.refuse(place.has(format_args!("the unknown mode {mode}")));
        }
    }

    pub(super) fn registrations(&mut self, word: u64, count: i32, place: Place) {
        if count > 0 {
            self.pointer(word, place);
        }
        // SAFETY: C passes that many, each of a name, a descriptor and a function.
        let registrations =
            unsafe { buffers::view(word as *const [u64; 3], count.max(0) as usize) };
        for &[name, descriptor, function] in registrations {
            if name == 0 || descriptor == 0 {
                self.refuse(place.has("a method with a null name or signature"));
            }
            self.text(name, Null::Forbidden, place);
            self.text(descriptor, Null::Forbidden, place);
            if function == 0 {
                self.warn(place.has("a method with a null function"));
            }
        }
    }

    /// `owner` is the array or string, which has been checked.
    pub(super) fn lent(&mut self, word: u64, loan: Loan, owner: u64, place: Place) {
        const UNKNOWN: &str =
            "memory that the matching function has not given out, or that has been released";
        let address = word as *mut u8;
        let owner = self.object(owner).expect("null is refused");
        let record =
            buffers::examine(self.thread, address, owner).filter(|record| record.loan == loan);
        let regions = Regions::of(self.thread);
        let is_open = loan == Loan::Critical && regions.has_lent(self.thread, owner, address);
        match (loan, record) {
            (Loan::Chars | Loan::Utf, _) if address.is_null() => {}
            (_, Some(record)) if !record.is_intact => {
                self.refuse(place.has("memory whose bounds C has written past"))
            }
            (Loan::Critical, _) if is_open => {}
            (Loan::Critical, _) => self.warn(place.has(UNKNOWN)),
            (_, None) => self.refuse(place.has(UNKNOWN)),
            (_, Some(record)) if record.is_owners => {}
            (Loan::Elements, _) => self.refuse(place.has("the elements of another array")),
            _ => self.warn(place.has("the characters of another string")),
        }
    }
}
