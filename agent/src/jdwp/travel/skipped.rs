//! The classes that a backward step passes over.

use fathom_vm::tool::{Class, ClassId, Location};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::jdwp::requests::Pattern;

pub struct Skipped {
    patterns: Vec<Pattern>,
    /// A trace asks at every bytecode.
    answers: Mutex<FxHashMap<ClassId, bool>>,
}

impl Skipped {
    pub fn new(patterns: &[String]) -> Self {
        Self {
            patterns: patterns.iter().cloned().map(Pattern).collect(),
            answers: Mutex::default(),
        }
    }

    pub fn has(&self, class: &Class) -> bool {
        let matches = || self.patterns.iter().any(|pattern| pattern.matches(&class.java_name()));
        *self.answers.lock().entry(class.id()).or_insert_with(matches)
    }

    /// Whether it is a bytecode that a person would want to see. A lambda's generated class has none.
    pub fn can_stop_at(&self, location: Location) -> bool {
        let class = location.method().class();
        location.bci.is_some() && !class.is_hidden() && !self.has(class)
    }
}
