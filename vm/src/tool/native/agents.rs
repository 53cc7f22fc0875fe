//! The calls that the VM makes to the host of JVMTI agents.

use std::ffi::{CStr, c_void};

use crate::heap::sampling::Allocation;
use crate::instrument::agents::{self, AgentHost, Exhausted, Purpose, Stage, Transformed};
use crate::instrument::machine_code::MachineCode;
use crate::model::{Body, Class, Loader, Method};
use crate::tool::thread::{Handle, Thread};
use crate::{heap, threads};

/// A class file that is about to be parsed.
#[derive(Clone, Copy)]
pub struct ClassSource<'a> {
    /// Why it is being read.
    pub purpose: Purpose,
    /// The class's defining loader.
    pub loader: &'static Loader,
    /// The class's name with slashes, if whoever defines it has given one.
    pub name: Option<&'a str>,
    /// The `java.security.ProtectionDomain`.
    pub protection_domain: Option<Handle<'a>>,
    /// The class file.
    pub bytes: &'a [u8],
}

/// The host of JVMTI agents. [`install`](super::install) says what an implementation must promise.
pub trait Agents: Sync {
    /// Runs on the main thread before any class is loaded. An error ends the VM's start.
    fn load(&self, thread: &mut Thread) -> Result<(), String>;
    /// The VM has reached a new stage.
    fn on_stage(&self, thread: &mut Thread, stage: Stage);
    /// What `GetEnv` gives for a version that is not one of JNI's.
    fn interface(&self, version: i32) -> Option<*mut c_void>;
    /// Another class file to use, if any. It is not called for hidden classes.
    fn transform(&self, thread: &mut Thread, source: ClassSource) -> Option<Transformed>;
    /// Runs inside a collection, and is the last chance to read the class.
    fn on_unload(&self, class: &'static Class);
    /// Likewise for a body that redefinition has replaced, and that is about to be freed.
    fn on_body_unload(&self, body: &'static Body);
    /// Looks up a native method's function in the agents' libraries, which are searched last.
    fn symbol(&self, name: &CStr) -> Option<usize>;
    /// The function to bind a native method to, in place of `function`.
    fn bind(&self, thread: &mut Thread, method: &'static Method, function: usize) -> usize;
    /// The prefixes that agents have put before the names of native methods, innermost first.
    fn native_prefixes(&self) -> Vec<String>;
    /// The VM is about to throw an `OutOfMemoryError`.
    fn on_exhausted(&self, thread: &mut Thread, resource: Exhausted, description: &str);
    /// A thread dump has been printed for SIGQUIT.
    fn on_dump_signal(&self, thread: &mut Thread);
    /// A watched allocation. No constructor has run on the object yet.
    fn on_allocation(&self, thread: &mut Thread, allocation: Allocation, object: Handle);
    /// A method has been compiled. It must not block.
    fn on_machine_code(&self, code: MachineCode);
    /// Runs inside a collection. The addresses may be used for other code afterwards.
    fn on_machine_code_freed(&self, code: MachineCode);
}

/// Wraps the VM's threads and handles for the host.
pub(super) struct Adapter(pub &'static dyn Agents);

impl AgentHost for Adapter {
    fn load(&self, thread: &mut threads::Thread) -> Result<(), String> {
        self.0.load(Thread::lend(thread))
    }

    fn on_stage(&self, thread: &mut threads::Thread, stage: Stage) {
        self.0.on_stage(Thread::lend(thread), stage);
    }

    fn interface(&self, version: i32) -> Option<*mut c_void> {
        self.0.interface(version)
    }

    fn transform(
        &self,
        thread: &mut threads::Thread,
        source: agents::ClassSource,
    ) -> Option<Transformed> {
        let thread = Thread::lend(thread);
        let agents::ClassSource { purpose, loader, name, protection_domain, bytes } = source;
        let protection_domain = protection_domain.map(|raw| thread.wrap(raw));
        self.0.transform(thread, ClassSource { purpose, loader, name, protection_domain, bytes })
    }

    fn on_unload(&self, class: &'static Class) {
        self.0.on_unload(class);
    }

    fn on_body_unload(&self, body: &'static Body) {
        self.0.on_body_unload(body);
    }

    fn symbol(&self, name: &CStr) -> Option<usize> {
        self.0.symbol(name)
    }

    fn bind(
        &self,
        thread: &mut threads::Thread,
        method: &'static Method,
        function: usize,
    ) -> usize {
        self.0.bind(Thread::lend(thread), method, function)
    }

    fn native_prefixes(&self) -> Vec<String> {
        self.0.native_prefixes()
    }

    fn on_exhausted(&self, thread: &mut threads::Thread, resource: Exhausted, description: &str) {
        self.0.on_exhausted(Thread::lend(thread), resource, description);
    }

    fn on_dump_signal(&self, thread: &mut threads::Thread) {
        self.0.on_dump_signal(Thread::lend(thread));
    }

    fn on_allocation(&self, thread: &mut threads::Thread, kind: Allocation, object: heap::Handle) {
        let thread = Thread::lend(thread);
        let object = thread.wrap(object);
        self.0.on_allocation(thread, kind, object);
    }

    fn on_machine_code(&self, code: MachineCode) {
        self.0.on_machine_code(code);
    }

    fn on_machine_code_freed(&self, code: MachineCode) {
        self.0.on_machine_code_freed(code);
    }
}
