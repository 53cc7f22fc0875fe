//! The settings that the VM was started with. They are fixed for the life of the process.

#![forbid(unsafe_code)]

mod log;
mod manageable;
mod properties;

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

pub use log::{Decorator, Log, Output, TagSet};
pub(crate) use manageable::manageable;
pub use properties::agent_properties;
pub(crate) use properties::{properties, set_property};
use serde::{Deserialize, Serialize};

/// The settings of a VM. The launcher fills them in from the command line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Config {
    /// System properties, in order: a later one replaces an earlier one.
    pub properties: Vec<(String, String)>,
    /// The options as the user gave them, for programs that ask.
    pub arguments: Vec<String>,
    /// Searched by the boot loader after the JDK's own classes.
    pub boot_class_path: Vec<PathBuf>,
    /// Each patched module, with the folders and jars that the boot loader searches before it.
    pub patches: Vec<(String, Vec<PathBuf>)>,
    /// What `-ea`, `-da` and their variants have asked for.
    pub assertions: Assertions,
    /// In bytes. The default is a share of the memory that the process may have.
    pub max_heap: Option<usize>,
    /// In bytes (`-Xms`). Zero leaves the choice to the VM.
    pub initial_heap: usize,
    /// In bytes, for threads that ask for no size of their own.
    pub stack_size: usize,
    /// Collector stress: collect at every so many allocations.
    pub collect_every: Option<NonZeroU64>,
    /// Whether class files may depend on preview features.
    pub enable_preview: bool,
    /// Which classes the bytecode verifier checks.
    pub verify: Verify,
    /// Leave the signals that end a process to their default actions.
    pub reduce_signals: bool,
    /// What `-Xlog` and `-verbose` have asked for, with one entry for each output.
    pub logs: Vec<Log>,
    /// Whether to start the JDK's JMX agent, whose module must be resolved.
    pub starts_management_agent: bool,
    /// Whether and when methods are compiled.
    pub execution: Execution,
    /// Compiler stress: hand compiled frames to the interpreter at about one in so many safepoints.
    pub deoptimise_every: Option<NonZeroU64>,
    /// Whether to log compilations.
    pub print_compilation: bool,
    /// Whether to name compiled code in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// Whether threads count the ticks by which recordings tell time. A recording or a replay turns it on.
    pub counts_ticks: bool,
    /// Whether a replay is to be debugged backwards, for which it names its objects and allows checkpoints.
    pub travels: bool,
    /// The hostile schedule that a recording's threads follow, if they follow one.
    pub schedule: Option<Schedule>,
    /// Whether to print the main thread's ticks at its end, with a digest of where they have expired. It counts them.
    pub print_ticks: bool,
    /// Whether to compare the depth counter with a stack walk on every occasion, and not only at stops.
    pub verify_depth: bool,
    /// Whether to print, at exit, how many depth comparisons were made.
    pub print_depth_checks: bool,
    /// Fault injection: corrupts the depth counter before the comparison with this number.
    pub inject_depth_fault: Option<NonZeroU64>,
    /// Fault injection: the kind of transition at which compiled code counts one frame too many.
    pub miscount_at: Option<Crossing>,
    /// Whether to validate the arguments of JNI calls (`-Xcheck:jni`).
    pub check_jni: bool,
    /// Fault injection: a replay counts one tick too many after the record with this number.
    pub inject_divergence: Option<NonZeroU64>,
    /// Whether to measure how much stack each thread uses, and print that at exit.
    pub print_stack_usage: bool,
    /// How long a thread may take to reach a safepoint before it is reported.
    pub safepoint_timeout: Duration,
    /// Where the fatal report is written. `%p` in the path stands for the process id.
    pub error_file: Option<PathBuf>,
    /// Where the start-up cache is kept, if there is to be one. It must be `None` if an agent may transform classes.
    /// A recording does not use it, and so does not store it.
    #[serde(skip)]
    pub cache_folder: Option<PathBuf>,
    /// The HotSpot options that Fathom honours.
    pub tuning: Tuning,
}

/// Decides where a hunt switches threads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schedule {
    /// The same seed gives the same schedule, if the program's input is the same.
    pub seed: u64,
    /// The sites at which earlier runs have touched what another thread touched too, in rising order.
    pub shared_sites: Vec<u64>,
    /// The keys of the only preemptions that are to be made, of those that the seed draws.
    pub only: Option<Vec<u64>>,
}

/// The settings from those HotSpot options that change how a program behaves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tuning {
    /// The number of processors to assume in place of the machine's.
    pub processors: Option<NonZeroU32>,
    /// In bytes: the memory to assume in place of the machine's.
    pub memory: Option<u64>,
    /// The share of that memory which the heap may take by default.
    pub heap_per_million: u32,
    /// The heap's default share when the machine has little memory.
    pub small_heap_per_million: u32,
    /// The heap's initial share of memory, unless `-Xms` is given.
    pub initial_heap_per_million: Option<u32>,
    /// Whether control groups limit the memory and the processors.
    pub heeds_containers: bool,
    /// Whether the soft limit on open files is raised to the hard one.
    pub raises_file_limit: bool,
    /// The most frames in a throwable's trace. `None` is no limit.
    pub trace_depth: Option<NonZeroU32>,
    /// Whether throwables record stack traces (`-XX:+StackTraceInThrowable`).
    pub has_traces: bool,
    /// Whether a `NullPointerException` says what was null (`-XX:+ShowCodeDetailsInExceptionMessages`).
    pub explains_nulls: bool,
    /// Whether `System.gc` does nothing (`-XX:+DisableExplicitGC`).
    pub ignores_explicit_gc: bool,
    /// Whether running out of heap ends the process (`-XX:+ExitOnOutOfMemoryError`).
    pub exits_on_out_of_memory: bool,
    /// Whether it writes a fatal report (`-XX:+CrashOnOutOfMemoryError`).
    pub crashes_on_out_of_memory: bool,
    /// Whether it writes a heap dump (`-XX:+HeapDumpOnOutOfMemoryError`).
    pub dumps_on_out_of_memory: bool,
    /// That dump's file or folder (`-XX:HeapDumpPath`). `%p` stands for the process id.
    pub heap_dump_path: Option<String>,
    /// The shell commands that it runs (`-XX:OnOutOfMemoryError`), separated by semicolons.
    pub on_out_of_memory: Vec<String>,
    /// Whether `finalize` methods run (`--finalization`).
    pub finalises: bool,
    /// Whether to print the flags' values at start-up (`-XX:+PrintFlagsFinal`).
    pub prints_flags: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            processors: None,
            memory: None,
            heap_per_million: 250_000,
            small_heap_per_million: 500_000,
            initial_heap_per_million: None,
            heeds_containers: true,
            raises_file_limit: true,
            trace_depth: NonZeroU32::new(1024),
            has_traces: true,
            explains_nulls: true,
            ignores_explicit_gc: false,
            exits_on_out_of_memory: false,
            crashes_on_out_of_memory: false,
            dumps_on_out_of_memory: false,
            heap_dump_path: None,
            on_out_of_memory: Vec::new(),
            finalises: true,
            prints_flags: false,
        }
    }
}

/// A way in which control leaves or enters the frames of compiled code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Crossing {
    /// A call from compiled code into the interpreter.
    Call,
    /// A throw that compiled code catches itself.
    Catch,
    /// On-stack replacement.
    Osr,
    /// Handing compiled frames to the interpreter.
    Deoptimisation,
}

/// Whether and when methods are compiled to machine code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Execution {
    /// Nothing is compiled.
    Interpreted,
    /// Hot methods and loops are compiled in the background.
    Mixed,
    /// Any code that runs twice is compiled at once, by the thread that runs it.
    Eager,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            properties: Vec::new(),
            arguments: Vec::new(),
            boot_class_path: Vec::new(),
            patches: Vec::new(),
            assertions: Assertions::default(),
            max_heap: None,
            initial_heap: 0,
            stack_size: 1 << 20,
            collect_every: None,
            enable_preview: false,
            verify: Verify::default(),
            reduce_signals: false,
            logs: Vec::new(),
            starts_management_agent: false,
            execution: Execution::Mixed,
            deoptimise_every: None,
            print_compilation: false,
            perf_map: false,
            counts_ticks: false,
            travels: false,
            schedule: None,
            print_ticks: false,
            verify_depth: false,
            print_depth_checks: false,
            inject_depth_fault: None,
            miscount_at: None,
            check_jni: false,
            inject_divergence: None,
            print_stack_usage: false,
            safepoint_timeout: Duration::from_secs(10),
            error_file: None,
            cache_folder: None,
            tuning: Tuning::default(),
        }
    }
}

/// Which classes are verified when they are linked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verify {
    /// No class.
    None,
    /// All but the boot loader's.
    #[default]
    Remote,
    /// The boot loader's too.
    All,
}

/// Which classes have their `assert` statements enabled. Names are written with dots.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Assertions {
    /// The default for classes outside the boot loader that `packages` and `classes` do not cover.
    pub by_default: bool,
    /// The default for the boot loader's classes.
    pub system: bool,
    /// In the order given. Each covers the packages below it; the empty name is the unnamed one.
    pub packages: Vec<(String, bool)>,
    /// In the order given.
    pub classes: Vec<(String, bool)>,
}

impl Assertions {
    /// The most specific setting wins, and of those for one name the last.
    pub fn are_enabled(&self, class: &str, is_boot: bool) -> bool {
        let setting = |list: &[(String, bool)], wanted: &str| {
            list.iter().rev().find(|(name, _)| name == wanted).map(|&(_, enabled)| enabled)
        };
        let package = class.rsplit_once('.').map_or("", |(package, _)| package);
        let mut packages =
            std::iter::successors(Some(package), |name| Some(name.rsplit_once('.')?.0));
        setting(&self.classes, class)
            .or_else(|| packages.find_map(|package| setting(&self.packages, package)))
            .unwrap_or(if is_boot { self.system } else { self.by_default })
    }
}

static CONFIG: OnceLock<Config> = OnceLock::new();

/// Fails if a VM has already been started in this process.
pub(crate) fn install(config: Config) -> Result<(), Box<Config>> {
    CONFIG.set(config).map_err(Box::new)
}

/// Whether a VM has been started in this process, or is starting.
pub(crate) fn is_installed() -> bool {
    CONFIG.get().is_some()
}

#[inline]
pub(crate) fn config() -> &'static Config {
    CONFIG.get().expect("the configuration is installed before the VM runs")
}

#[cfg(test)]
mod tests {
    use super::Assertions;

    #[test]
    fn the_most_specific_assertion_setting_wins() {
        let list = |settings: &[(&str, bool)]| {
            settings.iter().map(|&(name, on)| (name.to_owned(), on)).collect()
        };
        let assertions = Assertions {
            by_default: true,
            system: false,
            packages: list(&[("a.b", false), ("a.b", true), ("a", false), ("", false)]),
            classes: list(&[("a.b.Off", false)]),
        };
        let classes = ["a.b.c.On", "a.b.Off", "a.Off", "ab.On", "Off"];
        assert_eq!(
            classes.map(|class| assertions.are_enabled(class, false)),
            [true, false, false, true, false]
        );
        assert!(!assertions.are_enabled("java.lang.String", true));
    }
}
