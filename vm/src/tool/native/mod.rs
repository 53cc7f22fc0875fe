//! What an interface for agents in C needs beyond events: the way between C and the VM, the stages of
//! the VM's life, class files and native methods on their way in, new objects and machine code, and the
//! heap as a graph.

pub(crate) mod agents;
pub(crate) mod allocations;
mod crossing;
mod graph;
mod machine_code;
mod services;

pub use agents::{Agents, ClassSource, Exhausted, Purpose, Stage, Transformed, install};
pub use allocations::{Allocation, set_sampling_interval, watch_allocations};
pub use crossing::{
    Exports, current_thread, dereference, enter, in_c, java_vm, jni_env, jni_functions,
    local_reference, set_jni_functions, with_local_references,
};
pub use graph::{Content, Node, RootKind, each_node, with_roots};
pub use machine_code::{MachineCode, machine_code};
pub(crate) use machine_code::{forget_machine_code, note_machine_code};
pub use services::{
    Library, Verbose, append_to_boot_path, boot_class, cpu_nanos, current_cpu_nanos, is_daemon,
    is_interrupted, jdk, named_module, priority, properties, set_property, spawn_visible,
    start_agent_thread, value_bits,
};

pub use crate::classes::{BadId, Member};
pub use crate::platform::clock::monotonic_nanos;
pub use crate::threads::blocking::{Awakening, wait_interruptibly, wake};
