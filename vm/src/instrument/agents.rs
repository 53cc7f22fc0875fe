//! The calls that the VM makes to the host of native agents. Each costs one load while there is none.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::machine_code::MachineCode;
use crate::heap::Handle;
use crate::heap::sampling::Allocation;
use crate::model::known::known_classes;
use crate::model::modules::Module;
use crate::model::{Body, Class, Loader, Method};
use crate::threads::Thread;

known_classes! {
    MODULES = "jdk/internal/module/Modules" {
        TRANSFORMED = "transformedByAgent" "(Ljava/lang/Module;)V",
    }
}

/// The points of the VM's life after agents have been loaded, in their order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stage {
    /// `java.base` runs, and no other module can be loaded yet.
    CoreStarted,
    ModulesStarted,
    /// The program is about to run.
    Live,
    Ending,
}

#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Load,
    Redefine(&'static Class),
    Retransform(&'static Class),
}

/// A class file that is about to be parsed.
#[derive(Clone, Copy)]
pub struct ClassSource<'a> {
    pub purpose: Purpose,
    pub loader: &'static Loader,
    pub name: Option<&'a str>,
    pub protection_domain: Option<Handle>,
    pub bytes: &'a [u8],
}

/// What agents have made of a class file.
pub struct Transformed {
    pub bytes: Vec<u8>,
    /// What a retransformation is to start from, if that is no longer the source.
    pub original: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exhausted {
    Heap,
    Threads,
}

pub trait Agents: Sync {
    /// Runs on the main thread before any class is loaded. An error ends the VM's start.
    fn load(&self, thread: &mut Thread) -> Result<(), String>;
    fn on_stage(&self, thread: &mut Thread, stage: Stage);
    /// What `GetEnv` gives for a version that is none of JNI's.
    fn interface(&self, version: i32) -> Option<*mut c_void>;
    /// Other bytes to use, if any. Hidden classes do not come here.
    fn transform(&self, thread: &mut Thread, source: ClassSource) -> Option<Transformed>;
    /// Runs inside a collection, and is the last chance to read the class.
    fn on_unload(&self, class: &'static Class);
    /// Likewise for a body that redefinition has replaced, and that nothing holds any more.
    fn on_body_dying(&self, body: &'static Body);
    /// A function of an agent's library, where native methods are looked for last.
    fn symbol(&self, name: &CStr) -> Option<usize>;
    /// The function to bind a native method to, in place of `function`.
    fn bind(&self, thread: &mut Thread, method: &'static Method, function: usize) -> usize;
    /// The prefixes that wrappers have put before the names of native methods, innermost first.
    fn native_prefixes(&self) -> Vec<String>;
    fn on_exhausted(&self, thread: &mut Thread, resource: Exhausted, description: &str);
    fn on_dump_signal(&self, thread: &mut Thread);
    /// No constructor has run on the object yet.
    fn on_allocation(&self, thread: &mut Thread, allocation: Allocation, object: Handle);
    /// Runs where nothing may be waited for.
    fn on_machine_code(&self, code: MachineCode);
    /// Runs inside a collection. The addresses may be used for other code afterwards.
    fn on_machine_code_freed(&self, code: MachineCode);
}

static AGENTS: OnceLock<&'static dyn Agents> = OnceLock::new();

/// Call this before the VM starts. Only the first call counts.
pub fn install(agents: &'static dyn Agents) {
    AGENTS.get_or_init(|| agents);
}

pub(crate) fn installed() -> Option<&'static dyn Agents> {
    AGENTS.get().copied()
}

pub(crate) fn reach(thread: &mut Thread, stage: Stage) {
    installed().inspect(|agents| agents.on_stage(thread, stage));
}

pub(crate) fn bind(thread: &mut Thread, method: &'static Method, function: usize) -> usize {
    installed().map_or(function, |agents| agents.bind(thread, method, function))
}

pub(crate) fn exhausted(thread: &mut Thread, resource: Exhausted, description: &str) {
    installed().inspect(|agents| agents.on_exhausted(thread, resource, description));
}

pub(crate) fn transform(thread: &mut Thread, source: ClassSource) -> Option<Transformed> {
    let bytes = installed()?.transform(thread, source)?;
    let package = source.name.and_then(|name| name.rsplit_once('/'));
    if let Some(module) = package.and_then(|(package, _)| source.loader.modules.owner_of(package)) {
        let_read_agents(thread, module);
    }
    Some(bytes)
}

/// Transformed code calls its agent's classes, which lie in unnamed modules.
fn let_read_agents(thread: &mut Thread, module: &'static Module) {
    let Some(object) = thread.handle_of(module.object(thread)) else { return };
    if module.is_transformed.swap(true, Relaxed) {
        return;
    }
    // It fails only while the module system is starting. A later class then tries again.
    if TRANSFORMED.call(thread, &[object.into()]).is_err() {
        thread.take_exception();
        module.is_transformed.store(false, Relaxed);
    }
}
