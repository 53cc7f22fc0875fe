//! What an interface for agents in C needs beyond events: the way between C and the VM, the stages of
//! the VM's life, class files and native methods on their way in, new objects and machine code, and the
//! heap as a graph.

mod crossing;
mod graph;
mod services;

pub use crossing::{
    Exports, current_thread, dereference, enter, in_c, java_vm, jni_env, jni_functions,
    local_reference, set_jni_functions, with_local_references,
};
pub use graph::{Content, Node, RootKind, each_node, with_roots};
pub use services::{
    Library, append_to_boot_path, boot_class, cpu_nanos, current_cpu_nanos, is_daemon,
    is_interrupted, jdk, named_module, priority, properties, set_property, spawn_visible,
    start_agent_thread, value_bits,
};

pub use crate::config::Verbose;
pub use crate::heap::sampling::{Allocation, set_sampling_interval};
pub use crate::instrument::agents::{
    Agents, ClassSource, Exhausted, Purpose, Stage, Transformed, install,
};
pub use crate::instrument::allocations::watch_allocations;
pub use crate::instrument::machine_code::{MachineCode, machine_code};
pub use crate::model::{BadId, Member};
pub use crate::platform::clock::monotonic_nanos;
pub use crate::threads::blocking::{Awakening, wait_interruptibly, wake};
