//! Fathom's own `-XX:` flags, and the detection of misspelt ones.

use std::num::NonZeroU64;
use std::time::Duration;

use fathom_agent::profiler::Rate;
use fathom_vm::Crossing;

use super::error::{LaunchError, Result};

/// A name within this many edits of one of Fathom's flags is taken for a typo.
const TYPO_DISTANCE: usize = 2;

pub(super) fn is_near(name: &str, other: &str) -> bool {
    strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()) <= TYPO_DISTANCE
}

const CROSSINGS: [(&str, Crossing); 4] = [
    ("call", Crossing::Call),
    ("catch", Crossing::Catch),
    ("osr", Crossing::Osr),
    ("deoptimisation", Crossing::Deoptimisation),
];

/// The `-XX:` flags that Fathom defines or implements itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flags {
    /// Compare the depth counter with a stack walk. Implied by `inject_depth_fault`.
    pub verify_depth: bool,
    /// Print at exit how many such comparisons were made.
    pub print_depth_checks: bool,
    /// Corrupt the counter before the Nth comparison, to show that the check can fail.
    pub inject_depth_fault: Option<NonZeroU64>,
    /// The record after which a replay miscounts its ticks.
    pub inject_divergence: Option<NonZeroU64>,
    /// Corrupt the counter at this kind of transition of compiled code.
    pub miscount_at: Option<Crossing>,
    /// Print each thread's deepest stack at exit.
    pub print_stack_usage: bool,
    /// How long a thread may hold up a safepoint before it is reported.
    pub safepoint_timeout: Duration,
    /// Where a fatal report is written.
    pub error_file: Option<String>,
    /// Collector stress: collect at every Nth allocation.
    pub collect_every: Option<NonZeroU64>,
    /// Compile methods without waiting for them to get hot.
    pub compile_everything: bool,
    /// Deoptimise compiled frames at every Nth safepoint.
    pub deoptimise_every: Option<NonZeroU64>,
    /// Print a line for each compiled method.
    pub print_compilation: bool,
    /// Count ticks, and print their total and digest at the end.
    pub print_ticks: bool,
    /// Write a symbol map for Linux's `perf`.
    pub perf_map: bool,
    /// Refuse `jcmd` and other late attaches.
    pub disable_attach: bool,
    /// Publish the file by which `jps` finds the VM.
    pub use_perf_data: bool,
    /// Publish no such file, whatever `use_perf_data` says.
    pub disable_shared_perf_data: bool,
    /// In bytes. The JDK reads it from the property `sun.nio.MaxDirectMemorySize`.
    pub max_direct_memory: Option<u64>,
    /// Where the run is recorded. `%p` in it stands for the process id.
    pub record: Option<String>,
    /// In bytes: the size at which a recording stops.
    pub record_limit: Option<u64>,
    /// The seed of a hunt's schedule, for the run to follow.
    pub schedule_seed: Option<u64>,
    /// In bytes: what the checkpoints of a replay may take.
    pub checkpoint_memory: Option<u64>,
    /// Where a profile of the whole run is written. `%p` in it stands for the process id.
    pub profile: Option<String>,
    /// How often that samples.
    pub profile_rate: Rate,
}

impl Default for Flags {
    fn default() -> Flags {
        Flags {
            verify_depth: false,
            print_depth_checks: false,
            inject_depth_fault: None,
            inject_divergence: None,
            miscount_at: None,
            print_stack_usage: false,
            safepoint_timeout: Duration::from_secs(10),
            error_file: None,
            collect_every: None,
            compile_everything: false,
            deoptimise_every: None,
            print_compilation: false,
            print_ticks: false,
            perf_map: false,
            disable_attach: false,
            use_perf_data: true,
            disable_shared_perf_data: false,
            max_direct_memory: None,
            record: None,
            record_limit: None,
            schedule_seed: None,
            checkpoint_memory: None,
            profile: None,
            profile_rate: Rate::default(),
        }
    }
}

/// How a flag is written, and where its value goes.
enum Slot<'f> {
    Switch(&'f mut bool),
    Count(&'f mut Option<NonZeroU64>),
    Crossing(&'f mut Option<Crossing>),
    Milliseconds(&'f mut Duration),
    Number(&'f mut Option<u64>),
    Path(&'f mut Option<String>),
    Rate(&'f mut Rate),
    Size(&'f mut Option<u64>),
}

impl Flags {
    fn slots(&mut self) -> [(&'static str, Slot<'_>); 24] {
        [
            ("VerifyDepth", Slot::Switch(&mut self.verify_depth)),
            ("PrintDepthChecks", Slot::Switch(&mut self.print_depth_checks)),
            ("InjectDivergence", Slot::Count(&mut self.inject_divergence)),
            ("InjectDepthFault", Slot::Count(&mut self.inject_depth_fault)),
            ("MiscountAt", Slot::Crossing(&mut self.miscount_at)),
            ("PrintStackUsage", Slot::Switch(&mut self.print_stack_usage)),
            ("SafepointTimeoutDelay", Slot::Milliseconds(&mut self.safepoint_timeout)),
            ("ErrorFile", Slot::Path(&mut self.error_file)),
            ("CollectEvery", Slot::Count(&mut self.collect_every)),
            ("CompileEverything", Slot::Switch(&mut self.compile_everything)),
            ("DeoptimiseEvery", Slot::Count(&mut self.deoptimise_every)),
            ("PrintCompilation", Slot::Switch(&mut self.print_compilation)),
            ("PrintTicks", Slot::Switch(&mut self.print_ticks)),
            ("WritePerfMap", Slot::Switch(&mut self.perf_map)),
            ("DisableAttachMechanism", Slot::Switch(&mut self.disable_attach)),
            ("UsePerfData", Slot::Switch(&mut self.use_perf_data)),
            ("PerfDisableSharedMem", Slot::Switch(&mut self.disable_shared_perf_data)),
            ("MaxDirectMemorySize", Slot::Size(&mut self.max_direct_memory)),
            ("Record", Slot::Path(&mut self.record)),
            ("RecordLimit", Slot::Size(&mut self.record_limit)),
            ("ScheduleSeed", Slot::Number(&mut self.schedule_seed)),
            ("CheckpointMemory", Slot::Size(&mut self.checkpoint_memory)),
            ("Profile", Slot::Path(&mut self.profile)),
            ("ProfileRate", Slot::Rate(&mut self.profile_rate)),
        ]
    }

    /// Applies what follows `-XX:`, and says whether it is one of Fathom's flags.
    pub(super) fn apply(&mut self, flag: &str) -> Result<bool> {
        let unsigned = flag.strip_prefix(['+', '-']).unwrap_or(flag);
        let sign = (unsigned != flag).then(|| flag.starts_with('+'));
        let (name, value) =
            unsigned.split_once('=').map_or((unsigned, None), |(name, value)| (name, Some(value)));
        let Some((own, slot)) = self.slots().into_iter().find(|(own, _)| is_near(name, own)) else {
            return Ok(false);
        };
        let usage = slot.usage(own);
        if name != own {
            return Err(LaunchError::Option(format!(
                "Unrecognized VM option '{unsigned}'\nDid you mean '{usage}'?"
            )));
        }
        match slot.set(sign, value) {
            Some(()) => Ok(true),
            None => Err(LaunchError::Option(format!(
                "Improperly specified VM option '{unsigned}'\nWrite it as '{usage}'."
            ))),
        }
    }
}

impl Slot<'_> {
    fn set(self, sign: Option<bool>, value: Option<&str>) -> Option<()> {
        match (self, sign, value) {
            (Slot::Switch(slot), Some(on), None) => *slot = on,
            (Slot::Count(slot), None, Some(text)) => *slot = Some(text.parse().ok()?),
            (Slot::Crossing(slot), None, Some(text)) => {
                *slot = Some(CROSSINGS.into_iter().find(|&(name, _)| name == text)?.1)
            }
            (Slot::Milliseconds(slot), None, Some(text)) => {
                *slot = Duration::from_millis(text.parse().ok()?)
            }
            (Slot::Path(slot), None, Some(text)) if !text.is_empty() => {
                *slot = Some(text.to_owned())
            }
            (Slot::Number(slot), None, Some(text)) => *slot = Some(text.parse().ok()?),
            (Slot::Rate(slot), None, Some(text)) => *slot = text.parse().ok()?,
            (Slot::Size(slot), None, Some(text)) => *slot = Some(parse_size(text)?),
            _ => return None,
        }
        Some(())
    }

    fn usage(&self, name: &str) -> String {
        match self {
            Slot::Switch(_) => format!("-XX:+{name}"),
            Slot::Count(_) => format!("-XX:{name}=<number from 1>"),
            Slot::Crossing(_) => {
                format!("-XX:{name}={}", CROSSINGS.map(|(name, _)| name).join("|"))
            }
            Slot::Milliseconds(_) => format!("-XX:{name}=<milliseconds>"),
            Slot::Number(_) => format!("-XX:{name}=<number>"),
            Slot::Path(_) => format!("-XX:{name}=<path>"),
            Slot::Rate(_) => format!("-XX:{name}=<samples a second, from 1 to 1000>"),
            Slot::Size(_) => format!("-XX:{name}=<size>"),
        }
    }
}

/// A number of bytes such as `4096`, `0x1000` or `64m`. It must fit a Java `long`.
pub(super) fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (number, shift) = [('k', 10), ('m', 20), ('g', 30), ('t', 40)]
        .into_iter()
        .find_map(|(suffix, shift)| Some((text.strip_suffix(suffix)?, shift)))
        .unwrap_or((&text, 0));
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    i64::from_str_radix(digits, radix).ok()?.checked_mul(1 << shift)?.try_into().ok()
}
