//! Checking the arguments that are neither references nor ids: text, buffers and numbers.

use super::functions::Null;
use super::{Check, Place};
use crate::jni::arrays::{ABORT, COMMIT};
use crate::jni::buffers;
use crate::jni::buffers::Loan;
use crate::jni::critical::Regions;

impl Check<'_> {
    pub(super) fn pointer(&mut self, word: u64, place: Place) {
        if word == 0 {
            self.null("null", Null::Forbidden, place);
        }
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
