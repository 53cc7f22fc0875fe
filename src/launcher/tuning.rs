//! Those of HotSpot's `-XX:` flags that change how a program behaves, and so are not ignored.

use std::num::NonZeroU32;

use fathom_vm::Tuning;

use super::bytes::text_of;
use super::error::{LaunchError, Result};
use super::flags::parse_size;

/// The `-X` option that says the same as what follows `-XX:`.
pub(super) fn short_form(flag: &str) -> Option<String> {
    Some(match flag.split_once('=')? {
        ("MaxHeapSize", size) => format!("-Xmx{size}"),
        ("InitialHeapSize", size) => format!("-Xms{size}"),
        ("ThreadStackSize", kibibytes) => {
            format!("-Xss{}", parse_size(kibibytes)?.checked_mul(1024)?)
        }
        _ => return None,
    })
}

/// Applies what follows `-XX:`, and says whether it is one of these flags.
pub(super) fn apply(tuning: &mut Tuning, flag: &str) -> Result<bool> {
    if let Some(name) = flag.strip_prefix(['+', '-']) {
        return Ok(switch(tuning, name).map(|switch| *switch = flag.starts_with('+')).is_some());
    }
    let Some((name, text)) = flag.split_once('=') else { return Ok(false) };
    let improper = || LaunchError::Option(format!("Improperly specified VM option '{flag}'"));
    // Zero asks for the default, or for no limit. HotSpot writes the former as -1 too.
    let count = || text.parse().map(|count: i32| NonZeroU32::new(count.max(0) as u32));
    let percentage = || {
        let share = text.parse().ok().filter(|share: &f64| (0.0..=100.0).contains(share));
        share.map(|share| (share * 1e4).round() as u32).ok_or_else(improper)
    };
    let fraction =
        || text.parse().map(|parts: NonZeroU32| 1_000_000 / parts).map_err(|_| improper());
    match name {
        "ActiveProcessorCount" => tuning.processors = count().map_err(|_| improper())?,
        "MaxJavaStackTraceDepth" => tuning.trace_depth = count().map_err(|_| improper())?,
        "HeapDumpPath" => tuning.heap_dump_path = Some(text_of(text)),
        "OnOutOfMemoryError" => tuning.on_out_of_memory.push(text_of(text)),
        "MaxRAM" => tuning.memory = Some(parse_size(text).ok_or_else(improper)?),
        "MaxRAMPercentage" => tuning.heap_per_million = percentage()?,
        "MinRAMPercentage" => tuning.small_heap_per_million = percentage()?,
        "InitialRAMPercentage" => tuning.initial_heap_per_million = Some(percentage()?),
        "MaxRAMFraction" => tuning.heap_per_million = fraction()?,
        "MinRAMFraction" => tuning.small_heap_per_million = fraction()?,
        "InitialRAMFraction" => tuning.initial_heap_per_million = Some(fraction()?),
        _ => return Ok(false),
    }
    Ok(true)
}

fn switch<'t>(tuning: &'t mut Tuning, name: &str) -> Option<&'t mut bool> {
    Some(match name {
        "CrashOnOutOfMemoryError" => &mut tuning.crashes_on_out_of_memory,
        "DisableExplicitGC" => &mut tuning.ignores_explicit_gc,
        "ExitOnOutOfMemoryError" => &mut tuning.exits_on_out_of_memory,
        "HeapDumpOnOutOfMemoryError" => &mut tuning.dumps_on_out_of_memory,
        "MaxFDLimit" => &mut tuning.raises_file_limit,
        "PrintFlagsFinal" => &mut tuning.prints_flags,
        "ShowCodeDetailsInExceptionMessages" => &mut tuning.explains_nulls,
        "StackTraceInThrowable" => &mut tuning.has_traces,
        "UseContainerSupport" => &mut tuning.heeds_containers,
        _ => return None,
    })
}
