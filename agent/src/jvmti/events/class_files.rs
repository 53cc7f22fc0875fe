//! `ClassFileLoadHook`. Environments that cannot retransform come first, and see a class only once.

use fathom_vm::tool::native::{ClassSource, Purpose, Transformed};
use fathom_vm::tool::{Thread, inspect};

use super::callbacks::Argument;
use crate::jvmti::c::{In, Length, address, address_mut, terminated};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::event_kind::Kind;
use crate::jvmti::phase::Phase;

pub fn in_transformation_order() -> Vec<&'static Environment> {
    let mut all = Environment::all();
    all.sort_by_key(|env| env.has(Capability::RetransformClasses));
    all
}

pub fn transform(thread: &mut Thread, source: ClassSource) -> Option<Transformed> {
    let mut latest: Option<Vec<u8>> = None;
    let mut original = None;
    for env in in_transformation_order() {
        let can_repeat = env.has(Capability::RetransformClasses);
        if !can_repeat && matches!(source.purpose, Purpose::Retransform(_)) {
            continue;
        }
        let bytes = latest.as_deref().unwrap_or(source.bytes);
        if let Some(changed) = offer(env, thread, ClassSource { bytes, ..source }) {
            if !can_repeat {
                original = Some(changed.clone());
            }
            latest = Some(changed);
        }
    }
    latest.map(|bytes| Transformed { bytes, original })
}

fn offer(env: &Environment, thread: &mut Thread, source: ClassSource) -> Option<Vec<u8>> {
    let is_early = env.phase() == Phase::Primordial;
    let sees_early = env.has(Capability::GenerateEarlyClassHookEvents)
        && env.has(Capability::GenerateAllClassHookEvents);
    if is_early && !sees_early || !env.events.is_enabled(Kind::ClassFileLoadHook, thread.id()) {
        return None;
    }
    let name = source.name.map(terminated);
    let mut length = Length::ZERO;
    let mut changed = In::<u8>::NULL;
    let arguments = [
        if is_early { Argument::NULL } else { Argument::Jni },
        match source.purpose {
            Purpose::Load => Argument::NULL,
            Purpose::Redefine(class) | Purpose::Retransform(class) => Argument::Class(class),
        },
        Argument::Value(inspect::loader_object(thread, source.loader).into()),
        name.as_deref().map_or(0, address).into(),
        Argument::Value(source.protection_domain.into()),
        source.bytes.len().into(),
        address(source.bytes).into(),
        address_mut(&mut length).into(),
        address_mut(&mut changed).into(),
    ];
    env.post(thread, Kind::ClassFileLoadHook, &arguments);
    let bytes = changed.to_vec(length.or_zero()).ok();
    changed.free();
    bytes
}
