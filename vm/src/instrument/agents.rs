//! The calls that the VM makes to the host of JVMTI agents. Each costs one load while there is none.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::machine_code::MachineCode;
use crate::heap::Handle;
use crate::heap::sampling::Allocation;
use crate::jni::recorded::agents::around_callback;
use crate::model::known::known_classes;
use crate::model::modules::Module;
use crate::model::{Body, Class, Loader, Method};
use crate::replay;
use crate::replay::Event;
use crate::replay::Mode;
use crate::threads::Thread;

known_classes! {
    MODULES = "jdk/internal/module/Modules" {
        TRANSFORMED = "transformedByAgent" "(Ljava/lang/Module;)V",
    }
}

/// The stages of the VM's life after agents have been loaded, in order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stage {
    /// `java.base` runs, and no other module can be loaded yet.
    CoreStarted,
    /// The module system has started.
    ModulesStarted,
    /// The program is about to run.
    Live,
    /// The shutdown hooks have run, and the process is about to end.
    Ending,
}

/// Why a class file is being read.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// To define a new class.
    Load,
    /// To replace the code of this class.
    Redefine(&'static Class),
    /// To let agents transform this class again.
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
#[derive(Serialize, Deserialize)]
pub struct Transformed {
    /// The class file to use.
    pub bytes: Vec<u8>,
    /// What a later retransformation starts from, if that differs from the source.
    pub original: Option<Vec<u8>>,
}

/// A resource that the VM has run out of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exhausted {
    /// The Java heap.
    Heap,
    /// OS threads.
    Threads,
}

/// The VM's side of `tool::native::Agents`, which documents the methods.
pub trait AgentHost: Send + Sync {
    fn load(&self, thread: &mut Thread) -> Result<(), String>;
    fn on_stage(&self, thread: &mut Thread, stage: Stage);
    fn interface(&self, version: i32) -> Option<*mut c_void>;
    fn transform(&self, thread: &mut Thread, source: ClassSource) -> Option<Transformed>;
    fn on_unload(&self, class: &'static Class);
    fn on_body_unload(&self, body: &'static Body);
    fn symbol(&self, name: &CStr) -> Option<usize>;
    fn bind(&self, thread: &mut Thread, method: &'static Method, function: usize) -> usize;
    fn native_prefixes(&self) -> Vec<String>;
    fn on_exhausted(&self, thread: &mut Thread, resource: Exhausted, description: &str);
    fn on_dump_signal(&self, thread: &mut Thread);
    fn on_allocation(&self, thread: &mut Thread, allocation: Allocation, object: Handle);
    fn on_machine_code(&self, code: MachineCode);
    fn on_machine_code_freed(&self, code: MachineCode);
}

static HOST: OnceLock<Box<dyn AgentHost>> = OnceLock::new();

/// Call this before the VM starts. Only the first call counts.
pub fn install(host: Box<dyn AgentHost>) {
    HOST.get_or_init(|| host);
}

pub(crate) fn installed() -> Option<&'static dyn AgentHost> {
    HOST.get().map(Box::as_ref)
}

pub(crate) fn reach(thread: &mut Thread, stage: Stage) {
    around_callback(thread, &[], |thread| {
        installed().inspect(|agents| agents.on_stage(thread, stage))
    });
}

pub(crate) fn bind(thread: &mut Thread, method: &'static Method, function: usize) -> usize {
    installed().map_or(function, |agents| agents.bind(thread, method, function))
}

pub(crate) fn exhausted(thread: &mut Thread, resource: Exhausted, description: &str) {
    installed().inspect(|agents| agents.on_exhausted(thread, resource, description));
}

pub(crate) fn load(thread: &mut Thread) -> Result<(), String> {
    around_callback(thread, &[], |thread| installed().map_or(Ok(()), |agents| agents.load(thread)))
        .unwrap_or(Ok(()))
}

pub(crate) fn native_prefixes(thread: &Thread) -> Vec<String> {
    replay::input(thread, Event::Symbol, || {
        installed().map(AgentHost::native_prefixes).unwrap_or_default()
    })
}

pub(crate) fn transform(thread: &mut Thread, source: ClassSource) -> Option<Transformed> {
    let package = source.name.and_then(|name| name.rsplit_once('/'));
    let module = || package.and_then(|(package, _)| source.loader.modules.owner_of(package));
    let transform = |thread: &mut Thread| installed()?.transform(thread, source);
    let transformed = if replay::vm_mode() == Mode::Live {
        transform(thread)
    } else {
        let module = thread.handle_of(module().and_then(|module| module.object(thread)));
        let about = [source.loader.object(thread), source.protection_domain, module];
        let transformed = around_callback(thread, &about, transform);
        replay::input(thread, Event::ClassFile, || transformed.flatten())
    }?;
    module().inspect(|module| add_reads_for_agents(thread, module));
    Some(transformed)
}

/// Lets the module read unnamed modules, where the classes that transformed code calls are.
fn add_reads_for_agents(thread: &mut Thread, module: &'static Module) {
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
