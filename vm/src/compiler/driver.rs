//! The compiler's thread, which starts with the first job, and the steps of one compilation.

use std::sync::{LazyLock, Once};
use std::time::Instant;

use cranelift_codegen::ir::Function;
use parking_lot::Mutex;

use super::backend::Backend;
use super::front;
use crate::compiled::queue::Job;
use crate::compiled::unit::Unit;
use crate::compiled::{queue, unit};
use crate::config::{Execution, config};
use crate::platform::code_space::CodeBlock;
use crate::runtime::java_threads;
use crate::threads::Thread;

static BACKEND: LazyLock<Option<Mutex<Backend>>> = LazyLock::new(|| {
    let backend = Backend::new().inspect_err(|error| {
        crate::error_line!("fathom: warning: cannot compile, and will interpret: {error}")
    });
    backend.ok().map(Mutex::new)
});

/// This reaches no safepoint.
pub fn submit(thread: &mut Thread, job: Job) {
    static START: Once = Once::new();
    match config().execution {
        Execution::Interpreted => {}
        Execution::Eager => {
            let unit = Unit::new(job);
            let compiled = thread.scope(|thread| prepare(thread, unit)).and_then(generate);
            finish(unit, compiled);
        }
        Execution::Mixed => {
            queue::push(job);
            // Without the thread, the program is interpreted.
            START.call_once(|| drop(java_threads::spawn_hidden("compiler", serve)));
        }
    }
}

fn serve(thread: &mut Thread) {
    loop {
        thread.blocking(queue::wait_for_job);
        // Taken in the VM, where no collection can come between the queue and the unit.
        let Some(job) = queue::take_hottest() else { continue };
        let unit = Unit::new(job);
        let prepared = thread.scope(|thread| surviving(job, || prepare(thread, unit)));
        let generate = |prepared| thread.blocking(|| surviving(job, || generate(prepared)));
        finish(unit, prepared.and_then(generate));
    }
}

/// A fault in the compiler costs one method its speed. Unwinding further would leave safepoints waiting.
fn surviving<T>(job: Job, step: impl FnOnce() -> Option<T>) -> Option<T> {
    crate::threads::panics::contain_panic(step).unwrap_or_else(|| {
        crate::error_line!(
            "fathom: warning: the compiler has failed on {:?}, which stays interpreted",
            job.body
        );
        None
    })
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
fn prepare(thread: &Thread, unit: &'static Unit) -> Option<Progress<Function>> {
    let epoch = unit::epoch();
    let started = Instant::now();
    let (product, contents) = front::build(thread, unit, unit.job)?;
    Some(Progress { unit, contents, epoch, started, product })
}

fn generate(progress: Progress<Function>) -> Option<Progress<CodeBlock>> {
    let Progress { unit, contents, epoch, started, product } = progress;
    let product = BACKEND.as_ref()?.lock().compile(product, &unit.to_string())?;
    Some(Progress { unit, contents, epoch, started, product })
}

/// Installs the code, unless there is none or it is out of date. Runs in the VM, so that no tool is at work.
fn finish(unit: &'static Unit, compiled: Option<Progress<CodeBlock>>) {
    if let Some(Progress { contents, epoch, started, product, .. }) = compiled {
        let addresses = product.addresses();
        if config().print_compilation {
            crate::error_line!(
                "[compile] {unit}: {} bytes, {} methods inlined, {} vector loops, {:.1?}",
                addresses.len(),
                contents.bodies.len() - 1,
                contents.vector_loops,
                started.elapsed()
            );
        }
        if epoch == unit::epoch() && !unit.job.body.is_obsolete() {
            unit.install(product, contents.bodies);
            return crate::instrument::machine_code::note_machine_code(
                unit.job.body.method(),
                addresses,
            );
        }
        unit.withdraw_request();
    }
    unit::abandon(unit);
}
