//! Decides which of HotSpot's options that have no effect here deserve a warning.
//!
//! A flag whose name shows that it only tunes HotSpot's speed is ignored silently, whether or not HotSpot has it.
//! Any other option gets a warning.

use std::collections::HashSet;

use super::flags::is_near;

/// Without these words, a flag that is about the collector or the compiler only tunes it.
const EFFECTS: [&str; 14] = [
    "Abort", "Command", "Dump", "Epsilon", "File", "Log", "Print", "Replay", "Report", "Stats",
    "Stress", "Trace", "Verif", "Verbose",
];

const TUNING_WORDS: [&str; 43] = [
    "Adaptive",
    "AllocatePrefetch",
    "Biased",
    "C1",
    "CICompiler",
    "Compil",
    "Deduplication",
    "Eliminate",
    "Escape",
    "FreeRatio",
    "G1",
    "GC",
    "HugePages",
    "Inlin",
    "InitiatingHeap",
    "Intrinsic",
    "JVMCI",
    "LargePage",
    "Loop",
    "NUMA",
    "NewRatio",
    "Optimize",
    "PLAB",
    "Parallel",
    "PreTouch",
    "Scavenge",
    "Shenandoah",
    "SoftRef",
    "SuperWord",
    "Survivor",
    "TLAB",
    "TableSize",
    "Tenur",
    "Tier",
    "TypeProfile",
    "UseAES",
    "UseAVX",
    "UseSHA",
    "UseSSE",
    "Vector",
    "ZCollection",
    "ZGenerational",
    "ZUncommit",
];

/// These have an effect here, though their names have a tuning word. So a misspelt one must not pass for tuning.
const HONOURED: [&str; 3] = ["DisableExplicitGC", "TieredStopAtLevel", "UseCompiler"];

/// These tune, or ask for what Fathom does anyway.
const HARMLESS: [&str; 19] = [
    "AOTCache",
    "ClassUnloading",
    "CodeCacheExpansionSize",
    "CompactStrings",
    "DebugNonSafepoints",
    "EnableDynamicAgentLoading",
    "InitialCodeCacheSize",
    "MetaspaceSize",
    "OmitStackTraceInFastThrow",
    "PreserveFramePointer",
    "SafepointTimeout",
    "SegmentedCodeCache",
    "SharedArchiveFile",
    "UnlockDiagnosticVMOptions",
    "UnlockExperimentalVMOptions",
    "UseCodeCacheFlushing",
    "UseCompressedClassPointers",
    "UseCompressedOops",
    "UseCondCardMark",
];

/// Features that cannot be turned off. Turning off any other asks for what already holds.
const ALWAYS_ON: [&str; 6] = [
    "ClassUnloading",
    "CompactStrings",
    "DisplayVMOutput",
    "EnableDynamicAgentLoading",
    "UseCompressedClassPointers",
    "UseCompressedOops",
];

/// Of the options that do not start with `-XX:`.
const HARMLESS_OPTIONS: [&str; 4] = ["-Xbatch", "-Xcomp", "-Xdebug", "-Xnoagent"];

/// The name in a word that starts with `-XX:`.
fn flag_name(word: &str) -> Option<&str> {
    word.strip_prefix("-XX:")?.trim_start_matches(['+', '-']).split(['=', ':']).next()
}

fn only_tunes(name: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_misspelt = HONOURED.iter().any(|&honoured| name != honoured && is_near(name, honoured));
    HARMLESS.contains(&name) || (has_any(&TUNING_WORDS) && !has_any(&EFFECTS) && !is_misspelt)
}

fn deserves_warning(word: &str) -> bool {
    match flag_name(word) {
        Some(name) if word.starts_with("-XX:-") => ALWAYS_ON.contains(&name),
        Some(name) => !only_tunes(name),
        None => !HARMLESS_OPTIONS.contains(&word),
    }
}

/// The line that says that an option has no effect.
pub fn warning(option: &str) -> String {
    format!("fathom: warning: {option} is not supported, and has no effect")
}

/// A line for each option that deserves one. Of those for one flag, the last counts.
pub(super) fn warnings(ignored: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    let last_of_each =
        ignored.iter().rev().filter(|word| seen.insert(flag_name(word).unwrap_or(word)));
    let mut lines: Vec<_> =
        last_of_each.filter(|word| deserves_warning(word)).map(|word| warning(word)).collect();
    lines.reverse();
    lines
}
