//! What JVMTI needs beyond events: transitions between C and the VM, the VM's phases, class file
//! transformation, native method binding, allocation and compilation events, and heap walks.

mod agents;
mod boundary;
mod graph;
mod services;

pub use agents::{Agents, ClassSource};
pub use boundary::{
    Exports, Library, current_thread, dereference, enter, in_c, install, java_vm, jni_env,
    jni_functions, local_reference, set_jni_functions, with_local_references,
};
pub use graph::{Content, Node, RootKind, each_node, with_roots};
pub use services::{
    append_to_boot_path, boot_class, cpu_nanos, current_cpu_nanos, field_by_id, field_id,
    is_daemon, is_interrupted, jdk, method_by_id, method_id, named_module, priority, properties,
    set_property, spawn_visible, start_agent_thread, value_bits, wait_interruptibly, wake,
    watch_allocations,
};

pub use crate::heap::sampling::{Allocation, set_sampling_interval};
pub use crate::instrument::agents::{Exhausted, Purpose, Stage, Transformed};
pub use crate::instrument::machine_code::{MachineCode, machine_code};
pub use crate::logging::Verbose;
pub use crate::platform::clock::monotonic_nanos;
pub use crate::threads::blocking::Awakening;
