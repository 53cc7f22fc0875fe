//! The life of the VM: starting the JDK, running a program and ending.
//!
//! A process has at most one VM, and its executable must stand in for `libjvm.so` (see `build.rs`).

#![forbid(unsafe_code)]

mod cache;
mod ending;
mod heap_size;
mod launch;
pub(crate) mod start;
mod wiring;

use std::sync::mpsc;
use std::{io, panic};

pub use launch::{Program, Query, Stream};

use crate::config::Config;
use crate::heap::MAX_HEAP;
use crate::image::{ArchiveError, Jdk, JdkError};
use crate::jni;
use crate::logging::LogError;
use crate::platform::{checkpoint, memory};
use crate::replay::{self, Session};
use crate::threads::lifecycle::Phase;
use crate::threads::{self, lifecycle};
use crate::tool::{MetadataAccess, Thread};

/// The bytes of the C heap that even the smallest program fills with classes.
const LEAST_METADATA: usize = 6 << 20;

/// Why the VM could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A process has at most one VM.
    #[error("A VM has already been started in this process.")]
    AlreadyStarted,
    /// The JDK is missing or cannot be used.
    #[error(transparent)]
    Jdk(#[from] JdkError),
    /// An entry of the boot class path or of a module's patch cannot be read.
    #[error("The boot class path is damaged: {0}")]
    BootPath(#[from] ArchiveError),
    /// A log's file cannot be opened.
    #[error(transparent)]
    Log(#[from] LogError),
    /// `libjava` cannot be loaded.
    #[error("The JDK's native library cannot be loaded: {0}")]
    Library(String),
    /// An agent could not be loaded, or has refused to start.
    #[error("{0}")]
    Agent(String),
    /// The maximum heap is more than 32-bit references can address.
    #[error("The maximum heap is too large. Specify at most -Xmx{}g.", MAX_HEAP >> 30)]
    HeapTooLarge,
    /// The heap's address space could not be reserved.
    #[error("Could not reserve enough space for a heap of {} MiB: {source}. Lower -Xmx.", .size >> 20)]
    Heap {
        /// In bytes.
        size: usize,
        /// The system's error.
        source: io::Error,
    },
    /// The main thread could not be created.
    #[error("Could not create the main thread: {0}. Lower -Xss.")]
    Thread(#[source] io::Error),
    /// The fatal report's memory could not be reserved.
    #[error("Could not set memory aside for a fatal report: {0}.")]
    Report(#[source] io::Error),
    /// The JDK's start-up threw this, with each cause on a line of its own.
    #[error("{0}")]
    Exception(String),
    /// The JDK has already printed the reason.
    #[error("The modules could not be resolved.")]
    Modules,
}

/// A started VM, held by its main thread.
///
/// That thread is in the VM, so collections and debuggers wait for it: do anything slow inside
/// [`Thread::blocking`].
pub struct Vm {
    thread: threads::Thread,
}

impl Vm {
    /// Starts the VM on a new thread whose C stack suits `config`, and waits for `work` to run there.
    pub fn run<R: Send + 'static>(
        jdk: Jdk,
        config: Config,
        work: impl FnOnce(Vm) -> R + Send + 'static,
    ) -> Result<R, StartError> {
        Self::run_in(None, jdk, config, work)
    }

    /// Like [`Vm::run`], and records or replays the run if there is a session.
    pub fn run_in<R: Send + 'static>(
        session: Option<Session>,
        jdk: Jdk,
        mut config: Config,
        work: impl FnOnce(Vm) -> R + Send + 'static,
    ) -> Result<R, StartError> {
        memory::tune_allocator();
        config.counts_ticks |= session.is_some() || config.print_ticks;
        if config.travels {
            checkpoint::enable();
        }
        let main = lifecycle::os_thread("main", config.stack_size, &config);
        let (announce_arena, arena) = mpsc::channel();
        let main = checkpoint::spawn(main, move || {
            let _ = announce_arena.send(memory::allocate_from_huge_pages());
            let start = |session| replay::start(session, config.schedule.clone());
            session.map_or(Ok(()), start).map_err(StartError::Thread)?;
            Vm::start(jdk, config).map(work)
        });
        let main = main.map_err(StartError::Thread)?;
        // This thread only waits, so it has the kernel zero the huge pages that the main thread will need after its first one.
        if let Ok(start) = arena.recv() {
            memory::prefault(start + memory::HUGE_PAGE..start + LEAST_METADATA);
        }
        main.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// Starts the VM, with the calling thread as its main thread.
    pub fn start(jdk: Jdk, config: Config) -> Result<Vm, StartError> {
        if !jdk.install() {
            return Err(StartError::AlreadyStarted);
        }
        let started = start::start(config).inspect_err(|_| lifecycle::reach(Phase::Ended));
        started.map(|thread| Vm { thread })
    }

    /// The main thread, through which tools are set up before the program runs.
    ///
    /// Metadata is kept from now on: see [`MetadataAccess::keep_forever`].
    pub fn thread(&mut self) -> &mut Thread<'_> {
        self.thread_with(MetadataAccess::keep_forever())
    }

    /// Like [`Vm::thread`], for a caller that has chosen how long metadata lives.
    pub fn thread_with(&mut self, _: MetadataAccess) -> &mut Thread<'_> {
        Thread::lend(&mut self.thread)
    }

    /// Runs a program to its end: `main`, the other non-daemon threads, and the shutdown hooks. All remaining threads
    /// are then stopped permanently. Returns the status that `java` would exit with.
    ///
    /// If the program calls `System.exit`, or its main class cannot be loaded, the process ends here.
    pub fn run_main(self, program: &Program, arguments: &[String]) -> u8 {
        self.end_after(|thread| {
            let main = launch::load_main(thread, program)?;
            cache::list_start_up_classes();
            launch::call_main(thread, main, arguments)
        })
    }

    /// Like [`Vm::run_main`], but only loads the main class.
    pub fn dry_run(self, program: &Program) -> u8 {
        self.end_after(|thread| launch::load_main(thread, program).map(drop))
    }

    /// Leaves the VM to the C code that has called `JNI_CreateJavaVM`, and gives its `JavaVM*` and this thread's
    /// `JNIEnv*`. The VM ends at `DestroyJavaVM`.
    pub fn leave_to_c(mut self) -> Result<[usize; 2], StartError> {
        if self.thread.scope(launch::announce).is_err() {
            let exception = self.thread.pending_exception();
            let error = StartError::Exception(start::describe_with_causes(exception));
            threads::hold_all_for_good(&mut self.thread);
            return Err(error);
        }
        Ok(jni::invocation::leave_to_c(self.thread))
    }

    /// Ends the VM without having run a program.
    pub fn shut_down(self) -> u8 {
        self.end_after(|_| Ok(()))
    }

    /// Has the JDK print something about itself. If that throws, the exception is reported when the VM ends.
    pub fn print(&mut self, query: &Query) {
        if self.thread.check_exception().is_ok() {
            let _ = self.thread.scope(|thread| launch::answer(thread, query));
        }
    }

    fn end_after(mut self, work: impl FnOnce(&mut threads::Thread) -> threads::Result<()>) -> u8 {
        let outcome = self.thread.scope(|thread| {
            thread.check_exception()?;
            launch::announce(thread)?;
            work(thread)
        });
        let status = outcome.is_err().into();
        ending::shut_down(self.thread, status);
        status
    }
}
