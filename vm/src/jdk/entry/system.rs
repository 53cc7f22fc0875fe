//! `System` and `Runtime`: clocks, memory, properties and the end of the process.

use std::sync::atomic::{AtomicI64, Ordering};

use super::callers;
use crate::config::config;
use crate::heap::{Cause, Handle};
use crate::jni::{Ref, exported, exported_as_is};
use crate::jni::{enter_unscoped, entry_points};
use crate::model::known::known_classes;
use crate::platform::{clock, resources};
use crate::replay;
use crate::replay::{Event, Mode};
use crate::runtime::{arrays, exit, strings};
use crate::threads::{Env, Result, Thread};
use crate::{config, heap};

known_classes! {
    PROPERTIES = "java/util/Properties" {
        PUT = "put" "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
    }
}

/// When the program last asked for a collection, by the monotonic clock.
static COLLECTED_AT: AtomicI64 = AtomicI64::new(0);

exported_as_is! {
    fn JVM_CurrentTimeMillis() -> i64 {
        clock::program_millis()
    }

    fn JVM_NanoTime() -> i64 {
        clock::program_nanos()
    }

    /// The nanoseconds since `offset` seconds after the epoch, or -1 if that is too far away.
    fn JVM_GetNanoTimeAdjustment(_: Env, _: Ref, offset: i64) -> i64 {
        const FARTHEST: u64 = 1 << 32;
        let now = clock::program_since_epoch();
        match (now.as_secs() as i64).checked_sub(offset) {
            Some(seconds) if seconds.unsigned_abs() < FARTHEST => {
                seconds * 1_000_000_000 + i64::from(now.subsec_nanos())
            }
            _ => -1,
        }
    }

    fn JVM_GC() {
        if config().tuning.ignores_explicit_gc {
            return;
        }
        Env::current().inspect(|&env| collect(env));
        COLLECTED_AT.store(clock::monotonic_nanos(), Ordering::Relaxed);
    }
}

/// The heap's lock is held through a collection, so it is taken only from inside the VM.
fn measure(bytes: fn(heap::Usage) -> usize) -> i64 {
    Env::current().map_or(0, |env| enter_unscoped(env, |_| bytes(heap::usage()) as i64))
}

exported_as_is! {
    fn JVM_TotalMemory() -> i64 {
        measure(|usage| usage.committed)
    }

    fn JVM_FreeMemory() -> i64 {
        measure(|usage| usage.committed.saturating_sub(usage.used))
    }

    fn JVM_MaxMemory() -> i64 {
        measure(|usage| usage.max)
    }

    /// A bound on the milliseconds since every object was last looked at, by which RMI times collections.
    fn JVM_MaxObjectInspectionAge() -> i64 {
        (clock::monotonic_nanos() - COLLECTED_AT.load(Ordering::Relaxed)) / 1_000_000
    }

    fn JVM_ActiveProcessorCount() -> i32 {
        resources::processors() as i32
    }

    fn JVM_IsUseContainerSupport() -> bool {
        config().tuning.heeds_containers
    }

    /// Makes the JDK read the limits of its control group, which on a plain host are none.
    fn JVM_IsContainerized() -> bool {
        config().tuning.heeds_containers
    }

    fn JVM_IsPreviewEnabled() -> bool {
        config().enable_preview
    }

    fn JVM_IsFinalizationEnabled() -> bool {
        config().tuning.finalises
    }

    /// Nothing records this event.
    fn JVM_ReportFinalizationComplete() {}

    fn JVM_IsForeignLinkerSupported() -> bool {
        true
    }

    fn JVM_IsStaticallyLinked() -> bool {
        false
    }

    fn JVM_PrintWarningAtDynamicAgentLoad() -> bool {
        false
    }

    /// Whether 64 bits can be compared and set atomically.
    fn JVM_SupportsCX8() -> bool {
        cfg!(target_has_atomic = "64")
    }

    /// Comes before the shutdown hooks. All that the VM has to do comes after them.
    fn JVM_BeforeHalt() {}

    fn JVM_Halt(status: i32) {
        Env::current().inspect(|&env| halt(env, status));
    }
}

entry_points! {
    fn collect(thread: &mut Thread) {
        heap::collect(thread, Cause::Explicit);
    }

    fn halt(thread: &mut Thread, status: i32) -> () {
        exit::exit(thread, status)
    }
}

exported! {
    /// The system properties, as an array of alternating keys and values.
    fn JVM_GetProperties(thread: &mut Thread) -> Result<Handle> {
        let properties = replay::input(thread, Event::Properties, config::properties);
        let texts: Vec<_> = properties.into_iter().flat_map(|(key, value)| [key, value]).collect();
        arrays::of_strings(thread, &texts)
    }

    fn JVM_GetVmArguments(thread: &mut Thread) -> Result<Handle> {
        let mut arguments = config().arguments.clone();
        // It compiles with `-g` only if it finds this option, and a recording is made to be debugged.
        if replay::vm_mode() != Mode::Live && is_called_by_source_launcher(thread) {
            arguments.push("-Xrunjdwp:".to_owned());
        }
        arrays::of_strings(thread, &arguments)
    }

    /// Where VMs leave files for the tools that attach to them, whatever `java.io.tmpdir` says.
    fn JVM_GetTemporaryDirectory(thread: &mut Thread) -> Result<Handle> {
        strings::new(thread, "/tmp")
    }

    fn JVM_InitAgentProperties(thread: &mut Thread, properties: Ref) -> Result<Handle> {
        let properties = properties.object(thread)?;
        let read = || config::agent_properties().map(|(key, value)| (key.to_owned(), value));
        for (key, value) in replay::input(thread, Event::Properties, read) {
            let key = strings::new(thread, &key)?;
            let value = strings::new(thread, &value)?;
            PUT.call(thread, &[properties.into(), key.into(), value.into()])?;
        }
        Ok(properties)
    }
}

fn is_called_by_source_launcher(thread: &Thread) -> bool {
    let caller = callers::bodies(thread).nth(1);
    caller.is_some_and(|body| {
        body.method().class().name().starts_with("com/sun/tools/javac/launcher/")
    })
}
