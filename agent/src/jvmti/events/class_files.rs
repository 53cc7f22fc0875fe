//! `ClassFileLoadHook`. Environments that cannot retransform come first, and see a class only once.

use fathom_vm::tool::native::{ClassSource, Purpose};
use fathom_vm::tool::{Class, Thread};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Argument, Kind};
use crate::jvmti::c::{In, Word, address, address_mut, terminated};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::{Environment, Phase};

/// What a retransformation starts from, by the address of the class file that was made of it.
static ORIGINALS: Mutex<FxHashMap<Word, &'static [u8]>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn original_bytes(class: &Class) -> Option<&'static [u8]> {
    let bytes = class.file()?.bytes;
    Some(ORIGINALS.lock().get(&address(bytes)).copied().unwrap_or(bytes))
}

pub fn forget_original(class: &Class) {
    if let Some(file) = class.file() {
        ORIGINALS.lock().remove(&address(file.bytes));
    }
}

pub fn in_transformation_order() -> Vec<&'static Environment> {
    let mut all = Environment::all();
    all.sort_by_key(|env| env.has(Capability::RetransformClasses));
    all
}

pub fn transform(thread: &mut Thread, source: ClassSource) -> Option<&'static [u8]> {
    let (mut bytes, mut original) = (source.bytes, source.bytes);
    for env in in_transformation_order() {
        let can_repeat = env.has(Capability::RetransformClasses);
        if !can_repeat && matches!(source.purpose, Purpose::Retransform(_)) {
            continue;
        }
        if let Some(changed) = offer(env, thread, ClassSource { bytes, ..source }) {
            bytes = changed.leak();
            original = if can_repeat { original } else { bytes };
        }
    }
    if !std::ptr::eq(bytes, original) {
        ORIGINALS.lock().insert(address(bytes), original);
    }
    (!std::ptr::eq(bytes, source.bytes)).then_some(bytes)
}

fn offer(env: &Environment, thread: &mut Thread, source: ClassSource) -> Option<Vec<u8>> {
    let is_early = env.phase() == Phase::Primordial;
    let sees_early = env.has(Capability::GenerateEarlyClassHookEvents)
        && env.has(Capability::GenerateAllClassHookEvents);
    if is_early && !sees_early || !env.events.is_enabled(Kind::ClassFileLoadHook, thread.id()) {
        return None;
    }
    let name = source.name.map(terminated);
    let (mut length, mut changed) = (0_i32, In::<u8>::NULL);
    let arguments = [
        if is_early { Argument::NULL } else { Argument::Jni },
        match source.purpose {
            Purpose::Load => Argument::NULL,
            Purpose::Redefine(class) | Purpose::Retransform(class) => Argument::Class(class),
        },
        Argument::Value(source.loader.object(thread).into()),
        name.as_deref().map_or(0, address).into(),
        Argument::Value(source.protection_domain.into()),
        source.bytes.len().into(),
        address(source.bytes).into(),
        address_mut(&mut length).into(),
        address_mut(&mut changed).into(),
    ];
    env.post(thread, Kind::ClassFileLoadHook, &arguments);
    let bytes = changed.to_vec(length.max(0)).ok();
    changed.free();
    bytes
}
