//! Connects the upcalls of each layer to the layers above it.

use crate::diagnostics::heap::dump_file::{self, DumpOptions};
use crate::instrument::agents::Exhausted;
use crate::instrument::raise::Topic;
use crate::instrument::{agents, allocations, raise};
use crate::replay;
use crate::runtime::exceptions;
use crate::{compiled, compiler, diagnostics, heap, jdk, jni, model, runtime, threads};

pub fn connect_layers() {
    model::upcalls::install(model::upcalls::Upcalls {
        keep_version: heap::keep_version,
        interpreter_entry: compiled::transitions::interpret_callee as *const () as usize,
    });
    threads::upcalls::install(threads::upcalls::Upcalls {
        throw: exceptions::throw,
        throw_without_java: exceptions::throw_without_java,
        jni_function_table: jni::function_table,
        are_monitors_watched: || Topic::Monitor.is_watched(),
        on_monitor: raise::monitor,
        on_allocation: allocations::report,
        on_heap_exhausted: |thread, text| agents::exhausted(thread, Exhausted::Heap, text),
        on_out_of_memory: diagnostics::out_of_memory::report,
        on_collection_start: raise::collection_starting,
        on_collection_end: raise::collection_finished,
        on_class_unload: raise::class_unloaded,
        on_body_unload: raise::body_dying,
        add_code_roots: compiled::add_roots,
        sweep_code: compiled::sweep,
        die: diagnostics::die,
        on_late_for_safepoint: diagnostics::late_for_safepoint,
    });
    replay::upcalls::install(replay::upcalls::Upcalls {
        attach_thread: jni::attach::replay_thread,
        announce_end: runtime::exit::tell_tools,
    });
    runtime::upcalls::install(runtime::upcalls::Upcalls {
        shut_down: |thread| super::ending::shut_down(thread, 0),
        update_cache: super::cache::list_program_classes,
        compile: compiler::submit,
        builtin: jdk::builtin,
        call_foreign: jdk::foreign::call_down,
    });
    jdk::upcalls::install(jdk::upcalls::Upcalls {
        dump_heap: |thread, path, has_weakly_reachable| {
            let options = DumpOptions { has_weakly_reachable, gzip_level: None };
            dump_file::write(thread, path, options).map(drop).map_err(|error| error.to_string())
        },
        on_dump_signal: diagnostics::answer_dump_signal,
    });
}
