//! The JDK's start-up, in the order that its classes rely on.

use std::path::PathBuf;

use super::cache::Cache;
use super::heap_size::HeapSizes;
use super::{StartError, heap_size};
use crate::config::{Config, config};
use crate::heap::{Obj, Value};
use crate::image::{Archive, ArchiveError, Image, jdk};
use crate::instrument::agents;
use crate::instrument::agents::Stage;
use crate::jni::libraries;
use crate::loading::BootPath;
use crate::model::known::{self, KnownClass, known_classes};
use crate::platform::{clock, memory, output, signals, sys};
use crate::replay;
use crate::runtime::{exceptions, java_threads, strings};
use crate::threads::{Result, Thread, lifecycle};
use crate::{config, diagnostics, heap, loading, logging, threads};

known_classes! {
    UNSAFE_CONSTANTS = "jdk/internal/misc/UnsafeConstants" {
        ADDRESS_SIZE = "ADDRESS_SIZE0",
        PAGE_SIZE = "PAGE_SIZE",
        BIG_ENDIAN = "BIG_ENDIAN",
        UNALIGNED_ACCESS = "UNALIGNED_ACCESS",
    }
    REFLECTED_METHOD = "java/lang/reflect/Method" {}
}

/// Sets up what is needed to load classes and allocate objects. No native library is loaded yet.
pub fn create_core(settings: Config) -> std::result::Result<Cache, StartError> {
    config::install(settings).map_err(|_| StartError::AlreadyStarted)?;
    super::wiring::connect_layers();
    clock::vm_start();
    logging::start(&config().logs)?;
    if !replay::is_replay() {
        boot_path()?.install();
    }
    // This comes as early as it can, to give the thread that reads ahead a head start.
    let cache = Cache::open();
    reserve_heap()?;
    Ok(cache)
}

pub fn start(settings: Config) -> std::result::Result<Thread, StartError> {
    let cache = create_core(settings)?;
    diagnostics::install_crash_handler().map_err(StartError::Report)?;
    if !replay::is_replay() {
        prepare_process();
        libraries::load_libjava(jdk()).map_err(StartError::Library)?;
    }
    let mut thread = lifecycle::attach().map_err(StartError::Thread)?;
    if let Err(reason) = agents::load(&mut thread) {
        lifecycle::detach(thread);
        return Err(StartError::Agent(reason));
    }
    let error = match thread.scope(|thread| start_jdk(thread, cache)) {
        Ok(true) => return Ok(thread),
        Ok(false) => StartError::Modules,
        Err(_) => StartError::Exception(describe_with_causes(thread.pending_exception())),
    };
    threads::hold_all_for_good(&mut thread);
    lifecycle::detach(thread);
    Err(error)
}

/// Sets up signals and the file limit. Signals are unblocked here, since the mask is inherited from the parent process.
fn prepare_process() {
    signals::survive_failed_writes();
    signals::unblock([signals::jdk_wake_up()]);
    if !config().reduce_signals {
        signals::unblock(signals::SHUTDOWN);
    }
    if config().tuning.raises_file_limit {
        sys::allow_most_open_files();
    }
}

fn boot_path() -> std::result::Result<BootPath, StartError> {
    // As on any class path, an entry that does not exist is passed over.
    let open = |entries: &[PathBuf]| -> std::result::Result<Vec<_>, ArchiveError> {
        entries.iter().filter(|entry| entry.exists()).map(Archive::open).collect()
    };
    let mut patches = Vec::new();
    for (module, entries) in &config().patches {
        patches.extend(open(entries)?.into_iter().map(|archive| (module.clone(), archive)));
    }
    Ok(BootPath {
        patches,
        image: Image::open(jdk())?,
        appended: open(&config().boot_class_path)?.into(),
    })
}

fn reserve_heap() -> std::result::Result<(), StartError> {
    let HeapSizes { initial, max: size } = heap_size::heap_sizes(config());
    if size > heap::MAX_HEAP {
        return Err(StartError::HeapTooLarge);
    }
    // The log says when the heap is full. A replay needs room for objects that the recorded code had optimised away.
    let size = if replay::is_replay() { (2 * size + (64 << 20)).min(heap::MAX_HEAP) } else { size };
    heap::initialise(size, initial).map_err(|source| StartError::Heap { size, source })
}

/// False if the module system has refused to start, and has said why.
fn start_jdk(thread: &mut Thread, mut cache: Cache) -> Result<bool> {
    if config().tuning.prints_flags {
        output::print_line(&crate::jdk::management::flags::table());
    }
    loading::bootstrap(thread)?;
    initialise(thread, &[&known::STRING, &known::SYSTEM, &known::CLASS])?;
    describe_platform(thread)?;
    create_main_thread(thread)?;
    initialise(thread, &[&known::MODULE, &REFLECTED_METHOD, &known::FINALIZER])?;
    known::SYSTEM_START_CORE.call(thread, &[])?;
    exceptions::prepare(thread)?;
    // These depend on each other, so two threads that came to them at once could deadlock.
    initialise(
        thread,
        &[&known::METHOD_HANDLE, &known::MEMBER_NAME, &known::METHOD_HANDLE_NATIVES],
    )?;
    lifecycle::reach(lifecycle::Phase::Running);
    agents::reach(thread, Stage::CoreStarted);
    if !cache.around(thread, start_modules)? {
        return Ok(false);
    }
    agents::reach(thread, Stage::ModulesStarted);
    if !config().reduce_signals {
        crate::jdk::entry::start_signal_dispatcher(thread)?;
    }
    known::SYSTEM_START_LOADERS.call(thread, &[])?;
    cache.close();
    Ok(true)
}

fn start_modules(thread: &mut Thread) -> Result<bool> {
    let status = known::SYSTEM_START_MODULES.call(thread, &[false.into(), false.into()])?;
    Ok(matches!(status, Value::Int(0)))
}

fn initialise(thread: &mut Thread, classes: &[&KnownClass]) -> Result<()> {
    classes.iter().try_for_each(|class| class.initialised(thread).map(drop))
}

/// Fills in the JDK's platform constants. Their class's initialiser sets them to zero, for the VM to overwrite.
fn describe_platform(thread: &mut Thread) -> Result<()> {
    let constants = UNSAFE_CONSTANTS.initialised(thread)?.mirror(thread);
    constants.set(&ADDRESS_SIZE, size_of::<usize>() as i32);
    constants.set(&PAGE_SIZE, memory::PAGE as i32);
    constants.set(&BIG_ENDIAN, u8::from(cfg!(target_endian = "big")));
    constants.set(&UNALIGNED_ACCESS, u8::from(memory::ALLOWS_UNALIGNED_ACCESS));
    Ok(())
}

fn create_main_thread(thread: &mut Thread) -> Result<()> {
    let class = known::THREAD_GROUP.loaded(thread)?;
    let system = exceptions::construct(thread, class, "()V", &[])?;
    let arguments = [system.into(), strings::new(thread, "main")?.into()];
    let group = exceptions::construct(
        thread,
        class,
        "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
        &arguments,
    )?;
    java_threads::create_main_object(thread, group)
}

/// Describes a start-up exception and its causes. It runs no Java code, since the JDK is only half initialised.
pub(super) fn describe_with_causes(exception: Option<Obj>) -> String {
    const MOST_CAUSES: usize = 16;
    let chain = std::iter::successors(exception, |&outer| {
        outer.get_ref(&known::THROWABLE_CAUSE).filter(|&cause| cause != outer)
    });
    chain.take(MOST_CAUSES).map(exceptions::describe).collect::<Vec<_>>().join("\nCaused by: ")
}
