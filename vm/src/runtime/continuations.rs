//! Running a continuation's Java code. `threads::continuation` mounts and unmounts it.

use crate::heap::{Handle, Value};
use crate::model::known::{KnownMethod, known_classes};
use crate::stack::BreakReason;
use crate::threads::continuation::{CONTINUATION, CONTINUATION_TAIL};
use crate::threads::{Result, Thread, continuation};
use crate::{heap, interpreter};

known_classes! {
    STACK_CHUNK = "jdk/internal/vm/StackChunk" {
        CHUNK_BOTTOM = "bottom",
    }
}

static ENTER: KnownMethod =
    KnownMethod::new(&CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");

/// Runs a continuation until it yields or ends.
pub fn run(carrier: &mut Thread, object: Handle) -> Result<()> {
    carrier.check_native_stack()?;
    let mut hash_seed = None;
    if object.get(carrier).get_ref(&CONTINUATION_TAIL).is_none() {
        hash_seed = Some(carrier.next_identity_hash());
        add_chunk(carrier, object)?;
    }
    // A tool may make the thread at any safepoint, so none comes between the test and the creation.
    let virtual_thread = match continuation::thread_of(object.get(carrier)) {
        Some(virtual_thread) => virtual_thread,
        None => continuation::create_thread(object.get(carrier))
            .map_err(|error| carrier.throw_out_of_memory(&error.to_string()))?,
    };
    continuation::run(carrier, virtual_thread, object, |thread| {
        hash_seed.inspect(|&seed| thread.seed_identity_hashes(seed));
        // An exception stays pending, and passes to the carrier.
        let _ = match thread.context().stack.top() {
            Some(_) => interpreter::resume(thread),
            None => thread.scope(|thread| {
                let arguments = [object.into(), Value::Boolean(false)];
                ENTER.call_for(thread, BreakReason::ThreadStart, &arguments).map(drop)
            }),
        };
    })
}

/// The JDK asserts that an unfinished continuation has a chunk that is not empty.
fn add_chunk(carrier: &mut Thread, object: Handle) -> Result<()> {
    let class = STACK_CHUNK.initialised(carrier)?;
    let chunk = heap::new_instance(carrier, class)?;
    chunk.get(carrier).set(&CHUNK_BOTTOM, 1_i32);
    object.get(carrier).set_ref(&CONTINUATION_TAIL, Some(chunk.get(carrier)));
    Ok(())
}
