//! The allocation events. The VM has one sampler, whose interval all environments share.

use fathom_vm::tool::native::{self, Allocation, Node};
use fathom_vm::tool::{Handle, Thread};

use super::callbacks::Argument;
use crate::jvmti::environment::Environment;
use crate::jvmti::event_kind::Kind;

fn kind_of(allocation: Allocation) -> Kind {
    match allocation {
        Allocation::Sampled => Kind::SampledObjectAlloc,
        Allocation::Direct => Kind::VMObjectAlloc,
    }
}

/// Has the VM report what any environment has enabled.
pub fn subscribe(thread: &mut Thread) {
    native::watch_allocations(thread, |allocation| {
        Environment::all().iter().any(|env| env.wants(kind_of(allocation)))
    });
}

pub fn post(thread: &mut Thread, allocation: Allocation, object: Handle) {
    let kind = kind_of(allocation);
    let arguments = [
        Argument::Jni,
        Argument::Thread,
        Argument::Value(object.into()),
        Argument::Class(object.class(thread)),
        Node::of(thread, object).size().into(),
    ];
    Environment::all().into_iter().for_each(|env| env.post(thread, kind, &arguments));
}
