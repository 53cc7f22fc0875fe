//! Loading agents, and passing the VM's calls on to their environments.

use std::cell::Cell;
use std::ffi::{CStr, CString, OsString, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fathom_vm::tool::native::{
    self, Agents, Allocation, ClassSource, Exhausted, Library, MachineCode, Stage,
};
use fathom_vm::tool::{Body, Class, Handle, Method, Thread, inspect};
use parking_lot::Mutex;

use super::c::{Callback, Word, address, address_mut, terminated};
use super::capabilities::Capability;
use super::environment::Environment;
use super::event_kind::Kind;
use super::events::deferred::{self, DeferredEvent};
use super::events::{self, Argument, EventHook};
use super::functions::{general, modules};
use super::ids::{self, MethodId};
use super::phase::{Phase, Progress};
use super::table::ADDRESSES;
use crate::metadata::ACCESS;

/// A native agent, with the options that it is given.
#[derive(Clone, Debug)]
pub struct Agent {
    /// Without one, the library is found by its name.
    path: Option<PathBuf>,
    name: String,
    options: Option<OsString>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("Could not load the agent library {name}: {reason}")]
    Library { name: String, reason: String },
    #[error("The agent library {name} has no function {function}")]
    Function { name: String, function: String },
    #[error("The options of the agent {0} hold a zero byte")]
    Options(String),
    #[error("The agent {name} failed to start: Agent_OnLoad returned {status}")]
    Refused { name: String, status: i32 },
    #[error("Agents can be attached only while the program runs")]
    Phase,
    #[error("There is no memory for a thread to load the agent on")]
    Thread,
    #[error("The module java.instrument cannot be loaded")]
    Instrument,
}

const INSTRUMENT: &str = "instrument";

impl Agent {
    /// `-agentpath`.
    pub fn at_path(path: impl Into<PathBuf>, options: Option<OsString>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), path: Some(path), options }
    }

    /// `-agentlib`: one of the JDK's libraries, or one that the dynamic linker finds.
    pub fn named(name: &str, options: Option<OsString>) -> Self {
        Self { path: None, name: name.into(), options }
    }

    /// `-javaagent`, which the JDK's own `libinstrument` runs.
    pub fn java(jar: impl Into<OsString>, options: Option<OsString>) -> Self {
        let parts: Vec<_> = [jar.into()].into_iter().chain(options).collect();
        Self::named(INSTRUMENT, Some(parts.join("=".as_ref())))
    }

    fn open(&self, thread: &mut Thread) -> Result<Library, LoadError> {
        let file = format!("lib{}.so", self.name);
        let of_jdk = Some(native::jdk().lib_dir().join(&file)).filter(|path| path.exists());
        let path = self.path.clone().or(of_jdk);
        // SAFETY: whoever names an agent trusts its code, as with a library that the program loads.
        unsafe { Library::open(thread, path.as_deref().unwrap_or(Path::new(&file))) }
            .map_err(|reason| LoadError::Library { name: self.name.clone(), reason })
    }

    /// Calls `Agent_OnLoad` or `Agent_OnAttach`, and gives its status.
    fn start(&self, thread: &mut Thread, function: &CStr) -> Result<i32, LoadError> {
        let library = self.open(thread)?;
        let start = entry_point(library, function).ok_or_else(|| LoadError::Function {
            name: self.name.clone(),
            function: function.to_string_lossy().into(),
        })?;
        let options =
            self.options.clone().map(|text| CString::new(text.into_encoded_bytes())).transpose();
        // It is leaked, since agents keep the text and modify it in place.
        let options = options
            .map_err(|_| LoadError::Options(self.name.clone()))?
            .map_or(0, |text| text.into_raw() as Word);
        let status = call(thread, start, &[native::java_vm(), options]);
        if status == 0 {
            HOST.loaded.lock().push(library);
        }
        Ok(status)
    }
}

fn entry_point(library: Library, name: &CStr) -> Option<Callback> {
    // SAFETY: JVMTI says what a function of that name takes.
    unsafe { Callback::at(library.symbol(name)?) }
}

fn call(thread: &mut Thread, function: Callback, arguments: &[Word]) -> i32 {
    native::with_local_references(thread, |thread| {
        native::in_c(thread, || function.call(arguments))
    })
}

/// Offers JVMTI, and has these agents loaded in order. Call it before the VM starts.
pub fn enable(agents: Vec<Agent>) {
    *HOST.waiting.lock() = agents;
    // SAFETY: the host returns only its own function table and what agents give it, which JVMTI obliges
    // to be valid. It uses classes by the crate's rules for `ACCESS`, and its functions check the phase.
    unsafe { native::install(&HOST) };
}

/// Loads an agent into the running VM, and gives what its `Agent_OnAttach` returns.
pub fn attach(thread: &mut Thread, agent: Agent) -> Result<i32, LoadError> {
    if Progress::now() != Progress::Live {
        return Err(LoadError::Phase);
    }
    let load = move |thread: &mut Thread| {
        if agent.name == INSTRUMENT {
            let name =
                inspect::new_string(thread, "java.instrument").map_err(|_| LoadError::Thread)?;
            modules::call(thread, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", &[name])
                .map_err(|_| LoadError::Instrument)?;
        }
        agent.start(thread, c"Agent_OnAttach")
    };
    let loader =
        native::spawn_visible(ACCESS, c"Attach Listener", load).map_err(|_| LoadError::Thread)?;
    thread.blocking(|| loader.join()).ok().flatten().ok_or(LoadError::Thread)?
}

struct Host {
    waiting: Mutex<Vec<Agent>>,
    loaded: Mutex<Vec<Library>>,
}

static HOST: Host = Host { waiting: Mutex::new(Vec::new()), loaded: Mutex::new(Vec::new()) };

fn advance(thread: &mut Thread, progress: Progress) {
    progress.reach();
    Environment::all().into_iter().for_each(|env| env.subscribe(thread));
}

fn post_to_all(thread: &mut Thread, kind: Kind, arguments: &[Argument]) {
    Environment::all().into_iter().for_each(|env| env.post(thread, kind, arguments));
}

impl Agents for Host {
    fn load(&self, thread: &mut Thread) -> Result<(), String> {
        let waiting = std::mem::take(&mut *self.waiting.lock());
        for agent in waiting {
            let status = agent.start(thread, c"Agent_OnLoad").map_err(|error| error.to_string())?;
            if status != 0 {
                return Err(LoadError::Refused { name: agent.name, status }.to_string());
            }
        }
        Progress::Primordial.reach();
        Ok(())
    }

    fn on_stage(&self, thread: &mut Thread, stage: Stage) {
        match stage {
            Stage::CoreStarted | Stage::ModulesStarted => {
                let is_early = stage == Stage::CoreStarted;
                advance(thread, if is_early { Progress::EarlyStart } else { Progress::Start });
                for env in Environment::all() {
                    if env.has(Capability::GenerateEarlyVmstart) == is_early {
                        env.post(thread, Kind::VMStart, &[Argument::Jni]);
                    }
                }
            }
            Stage::Live => {
                advance(thread, Progress::Live);
                post_to_all(thread, Kind::VMInit, &[Argument::Jni, Argument::Thread]);
            }
            Stage::Ending => {
                deferred::flush(thread);
                post_to_all(thread, Kind::VMDeath, &[Argument::Jni]);
                Progress::Dead.reach();
                let loaded = self.loaded.lock().clone();
                for unload in
                    loaded.into_iter().filter_map(|library| entry_point(library, c"Agent_OnUnload"))
                {
                    call(thread, unload, &[native::java_vm()]);
                }
            }
        }
    }

    fn interface(&self, version: i32) -> Option<*mut c_void> {
        let create = || Environment::create(&ADDRESSES[0], |env| Arc::new(EventHook(env)));
        general::is_supported(version).then(|| address(create()) as *mut c_void)
    }

    fn transform(&self, thread: &mut Thread, source: ClassSource) -> Option<native::Transformed> {
        events::transform(thread, source)
    }

    fn on_unload(&self, class: &'static Class) {
        ids::forget_class(class);
    }

    fn on_body_unload(&self, body: &'static Body) {
        ids::forget_body(body);
    }

    fn symbol(&self, name: &CStr) -> Option<usize> {
        let loaded = self.loaded.lock().clone();
        loaded.into_iter().find_map(|library| library.symbol(name))
    }

    fn bind(&self, thread: &mut Thread, method: &'static Method, mut function: usize) -> usize {
        let kind = Kind::NativeMethodBind;
        for env in Environment::all().into_iter().filter(|env| env.events.is_enabled_anywhere(kind))
        {
            let [jni, own] = match env.phase() {
                Phase::Primordial => [Argument::NULL; 2],
                _ => [Argument::Jni, Argument::Thread],
            };
            let id = MethodId::of(method).0;
            let old = function;
            env.post(
                thread,
                kind,
                &[jni, own, id.into(), old.into(), address_mut(&mut function).into()],
            );
        }
        function
    }

    fn native_prefixes(&self) -> Vec<String> {
        events::in_transformation_order()
            .iter()
            .flat_map(|env| env.native_prefixes.lock().clone())
            .collect()
    }

    fn on_exhausted(&self, thread: &mut Thread, resource: Exhausted, description: &str) {
        const THROWS: Word = 1;
        let (flag, capability) = match resource {
            Exhausted::Heap => (2, Capability::GenerateResourceExhaustionHeapEvents),
            Exhausted::Threads => (4, Capability::GenerateResourceExhaustionThreadsEvents),
        };
        // An agent that allocates in its callback would be called again without end.
        thread_local!(static IS_POSTING: Cell<bool> = const { Cell::new(false) });
        if IS_POSTING.replace(true) {
            return;
        }
        let text = terminated(description);
        let arguments =
            [Argument::Jni, (THROWS | flag).into(), Argument::NULL, address(&text[..]).into()];
        for env in Environment::all().into_iter().filter(|env| env.has(capability)) {
            env.post(thread, Kind::ResourceExhausted, &arguments);
        }
        IS_POSTING.set(false);
    }

    fn on_dump_signal(&self, thread: &mut Thread) {
        post_to_all(thread, Kind::DataDumpRequest, &[]);
    }

    fn on_allocation(&self, thread: &mut Thread, allocation: Allocation, object: Handle) {
        events::allocations::post(thread, allocation, object);
    }

    fn on_machine_code(&self, code: MachineCode) {
        for env in Environment::all().into_iter().filter(|env| env.wants(Kind::CompiledMethodLoad))
        {
            deferred::send(env, DeferredEvent::Compiled(code.clone()));
        }
    }

    fn on_machine_code_freed(&self, code: MachineCode) {
        for env in
            Environment::all().into_iter().filter(|env| env.wants(Kind::CompiledMethodUnload))
        {
            deferred::send(env, DeferredEvent::CodeFreed(code.clone()));
        }
    }
}
