//! The compiler's thread, which starts with the first job, and the phases of one compilation.
//!
//! The front end reads the profile and the heap, so it runs in the VM. The back end runs blocked, so it
//! does not hold up safepoints. Installation runs in the VM again, where no invalidation can interleave.

use std::sync::{Arc, LazyLock, Once};
use std::time::Instant;

use cranelift_codegen::ir::Function;
use parking_lot::Mutex;

use super::backend::Backend;
use super::frontend::{self, Summary};
use crate::compiled::queue::{self, Job};
use crate::compiled::{CompiledMethod, cache, invalidation};
use crate::config::{Execution, config};
use crate::error_line;
use crate::instrument::machine_code;
use crate::loading::redefine::uncommitted;
use crate::platform::code_space::CodeBlock;
use crate::replay::fork;
use crate::runtime::java_threads;
use crate::threads::Thread;
use crate::threads::panics::contain_panic;

static BACKEND: LazyLock<Option<Mutex<Backend>>> = LazyLock::new(|| {
    let backend = Backend::new().inspect_err(|error| {
        error_line!("fathom: warning: cannot compile, and will interpret: {error}")
    });
    backend.ok().map(Mutex::new)
});

/// Requests a compilation. It reaches no safepoint.
pub fn submit(thread: &mut Thread, job: Job) {
    if fork::is_fork() {
        return;
    }
    static START: Once = Once::new();
    match config().execution {
        Execution::Interpreted => {}
        Execution::Eager => {
            let compilation = Compilation::start(job);
            let translated = thread.scope(|thread| compilation.translate(thread));
            compilation.finish(translated.and_then(|translated| compilation.generate(translated)));
        }
        Execution::Mixed => {
            queue::push(job);
            // If the thread cannot be started, the program is interpreted.
            START.call_once(|| drop(java_threads::spawn_hidden("compiler", serve)));
        }
    }
}

fn serve(thread: &mut Thread) {
    loop {
        thread.blocking(queue::wait_for_job);
        // No collection can free the body between leaving the queue and entering the cache.
        let Some(job) = queue::take_hottest() else { continue };
        let compilation = Compilation::start(job);
        let translated = thread.scope(|thread| contained(job, || compilation.translate(thread)));
        let generated = translated.and_then(|translated| {
            thread.blocking(|| contained(job, || compilation.generate(translated)))
        });
        compilation.finish(generated);
    }
}

/// A panic in the compiler leaves one method interpreted. If it ended the thread, safepoints would hang.
fn contained<T>(job: Job, phase: impl FnOnce() -> Option<T>) -> Option<T> {
    contain_panic(phase).unwrap_or_else(|| {
        error_line!(
            "fathom: warning: the compiler has failed on {:?}, which stays interpreted",
            job.body
        );
        None
    })
}

struct Compilation {
    compiled: Arc<CompiledMethod>,
    /// The invalidation epoch at the start.
    epoch: u64,
    started: Instant,
}

impl Compilation {
    fn start(job: Job) -> Self {
        let compiled = cache::register(job);
        Self { compiled, epoch: invalidation::epoch(), started: Instant::now() }
    }

    fn translate(&self, thread: &Thread) -> Option<(Function, Summary)> {
        frontend::translate(thread, &self.compiled)
    }

    fn generate(
        &self,
        (function, mut summary): (Function, Summary),
    ) -> Option<(CodeBlock, Summary)> {
        let name = self.compiled.to_string();
        let code = BACKEND.as_ref()?.lock().compile(function, &name, &mut summary.scope_map)?;
        Some((code, summary))
    }

    /// Installs the code, unless there is none or it is out of date.
    fn finish(&self, generated: Option<(CodeBlock, Summary)>) {
        let compiled = &self.compiled;
        let Some((code, summary)) = generated else { return cache::abandon(compiled) };
        let addresses = code.addresses();
        if config().print_compilation {
            error_line!(
                "[compile] {compiled}: {} bytes, {} methods inlined, {} vector loops, {:.1?}",
                addresses.len(),
                summary.dependencies.len() - 1,
                summary.vector_loops,
                self.started.elapsed()
            );
        }
        let is_outdated = self.epoch != invalidation::epoch() || compiled.job.body.is_obsolete();
        if is_outdated || uncommitted::exists() {
            compiled.job.withdraw();
            return cache::abandon(compiled);
        }
        cache::install(compiled, code, summary.scope_map, &summary.dependencies);
        machine_code::note_machine_code(compiled.job.body.method(), addresses);
    }
}
