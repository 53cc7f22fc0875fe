//! The compiler's thread, and the work that waits for it. The thread starts with the first job.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Once};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::backend::Backend;
use super::{Unit, front, unit};
use crate::classes::Body;
use crate::code::NodeId;
use crate::config::{Execution, config};
use crate::threads::{Thread, lifecycle};

#[derive(Clone, Copy)]
pub struct Job {
    pub body: &'static Body,
    /// The jump at which the interpreter is to enter a loop, or `None` for the whole method.
    pub entry: Option<NodeId>,
}

static JOBS: Mutex<Vec<Job>> = Mutex::new(Vec::new());
static SUBMITTED: Condvar = Condvar::new();
static BACKEND: LazyLock<Option<Mutex<Backend>>> = LazyLock::new(|| {
    let backend = Backend::new().inspect_err(|error| {
        crate::error_line!("fathom: warning: cannot compile, and will interpret: {error}")
    });
    backend.ok().map(Mutex::new)
});

/// This reaches no safepoint.
pub fn submit(thread: &Thread, job: Job) {
    static START: Once = Once::new();
    match config().execution {
        Execution::Interpreted => {}
        Execution::Eager => {
            if let Some(ready) = prepare(thread, job).and_then(generate) {
                ready.install(job);
            }
        }
        Execution::Mixed => {
            JOBS.lock().push(job);
            SUBMITTED.notify_one();
            // Without the thread, the program is interpreted.
            START.call_once(|| drop(lifecycle::spawn_hidden("compiler", serve)));
        }
    }
}

fn serve(thread: &mut Thread) {
    loop {
        let job = thread.blocking(next_job);
        let Some(prepared) = thread.scope(|thread| surviving(job, || prepare(thread, job))) else {
            continue;
        };
        if let Some(ready) = thread.blocking(|| surviving(job, || generate(prepared))) {
            ready.install(job);
        }
    }
}

/// A fault in the compiler costs one method its speed. Unwinding further would leave safepoints waiting.
fn surviving<T>(job: Job, step: impl FnOnce() -> Option<T>) -> Option<T> {
    crate::stack::panics::contain_panic(step).unwrap_or_else(|| {
        crate::error_line!(
            "fathom: warning: the compiler has failed on {:?}, which stays interpreted",
            job.body
        );
        None
    })
}

/// The hottest first. A body goes on warming while it waits.
fn next_job() -> Job {
    let mut jobs = JOBS.lock();
    loop {
        let heat = |index: &usize| jobs[*index].body.forms.profile.heat.load(Relaxed);
        match (0..jobs.len()).max_by_key(heat) {
            Some(index) => return jobs.swap_remove(index),
            None => SUBMITTED.wait(&mut jobs),
        }
    }
}

struct Progress<T> {
    unit: &'static Unit,
    contents: front::Contents,
    /// The changes by tools that the compiler has seen.
    epoch: u64,
    started: Instant,
    product: T,
}

/// Reads the profile and the heap, so it runs in the VM.
fn prepare(thread: &Thread, job: Job) -> Option<Progress<cranelift_codegen::ir::Function>> {
    let (unit, epoch, started) = (Unit::new(job), unit::epoch(), Instant::now());
    let (product, contents) = front::build(thread, unit, job)?;
    Some(Progress { unit, contents, epoch, started, product })
}

fn generate(
    progress: Progress<cranelift_codegen::ir::Function>,
) -> Option<Progress<std::ops::Range<usize>>> {
    let Progress { unit, contents, epoch, started, product } = progress;
    let product = BACKEND.as_ref()?.lock().compile(product, &unit.to_string())?;
    Some(Progress { unit, contents, epoch, started, product })
}

impl Progress<std::ops::Range<usize>> {
    /// Runs in the VM, so that no tool is at work.
    fn install(self, job: Job) {
        if config().print_compilation {
            let (size, time) = (self.product.len(), self.started.elapsed());
            let (inlined, vectors) = (self.contents.bodies.len() - 1, self.contents.vector_loops);
            crate::error_line!(
                "[compile] {}: {size} bytes, {inlined} methods inlined, {vectors} vector loops, {time:.1?}",
                self.unit
            );
        }
        if self.epoch == unit::epoch() && !job.body.is_obsolete() {
            self.unit.install(self.product.start, self.contents.bodies);
            crate::tool::native::note_machine_code(job.body.method(), self.product);
        } else {
            self.unit.withdraw_request();
        }
    }
}
