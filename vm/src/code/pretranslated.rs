//! Methods that another thread has translated before they are needed.
//!
//! They are found by the address of their bytecode. That lies in the JDK's image, which is never unmapped.

use fathom_classfile::{ClassFile, MethodInfo};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::form::Translation;
use super::translate::{Declaration, translate};
use super::{Flow, Form, Layout};

pub(super) struct Pretranslated {
    pub flow: Flow,
    pub fast: Box<(Layout, Translation)>,
}

static READY: Mutex<FxHashMap<usize, Box<Pretranslated>>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Translates a method of a class file in the JDK's image, if it has code that can run.
pub fn pretranslate(file: &'static ClassFile, info: &'static MethodInfo) {
    let Some(code) = &info.code else { return };
    let Ok(flow) = Flow::analyse(code, &file.pool) else { return };
    let method = Declaration::new(file, info);
    let layout = Layout::of(&flow, method);
    let fast = Box::new((layout, translate(&flow, method, layout, Form::Fast)));
    let ready = Box::new(Pretranslated { flow, fast });
    READY.lock().insert(code.bytecode.as_ptr().addr(), ready);
}

pub(super) fn take(bytecode: &[u8]) -> Option<Box<Pretranslated>> {
    READY.lock().remove(&bytecode.as_ptr().addr())
}
