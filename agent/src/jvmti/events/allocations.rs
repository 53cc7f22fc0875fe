//! The allocation events. The VM has one sampler, whose interval all environments share.

use fathom_vm::tool::native::{self, Allocation, Node};
use fathom_vm::tool::{Handle, Thread};
use parking_lot::Mutex;

use super::{Argument, Kind};
use crate::jvmti::environment::Environment;

/// In bytes. The lock also keeps two changes from overtaking each other.
static INTERVAL: Mutex<usize> = Mutex::new(512 << 10);

pub fn set_interval(bytes: usize) {
    *INTERVAL.lock() = bytes;
    subscribe();
}

/// Has the VM report what any environment has enabled.
pub fn subscribe() {
    let interval = INTERVAL.lock();
    let is_on = |kind| Environment::all().iter().any(|env| env.wants(kind));
    native::sample_allocations(is_on(Kind::SampledObjectAlloc).then_some(*interval));
    native::watch_direct_allocations(is_on(Kind::VMObjectAlloc));
}

pub fn post(thread: &mut Thread, allocation: Allocation, object: Handle) {
    let kind = match allocation {
        Allocation::Sampled => Kind::SampledObjectAlloc,
        Allocation::Direct => Kind::VMObjectAlloc,
    };
    let arguments = [
        Argument::Jni,
        Argument::Thread,
        Argument::Value(object.into()),
        Argument::Class(object.class(thread)),
        Node::of(thread, object).size().into(),
    ];
    Environment::all().into_iter().for_each(|env| env.post(thread, kind, &arguments));
}
