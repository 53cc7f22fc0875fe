//! The server's part in source maps. Debuggers read those themselves: it only matches source names, and tells where a line
//! step ends.

use fathom_classfile::{SourceMap, mutf8};
use fathom_vm::tool::Class;
use parking_lot::Mutex;

/// The stratum that line steps go by. When it is empty, each class's own default counts.
#[derive(Default)]
pub struct DefaultStratum(Mutex<String>);

impl DefaultStratum {
    pub fn set(&self, name: String) {
        *self.0.lock() = name;
    }

    pub fn get(&self) -> String {
        self.0.lock().clone()
    }
}

pub fn source_map(class: &Class) -> Option<SourceMap<'static>> {
    mutf8::to_str(class.file()?.source_debug_extension?).map(SourceMap)
}
