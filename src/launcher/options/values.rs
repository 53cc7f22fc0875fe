//! The settings that the options of the VM add up to.

use fathom_vm::{Log, Tuning, Verify};

use super::properties::Properties;
use crate::launcher::flags::Flags;

/// The VM's configuration, from the command line and the environment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// With `java.class.path`, `sun.java.command` and the `jdk.module.*` of the module options.
    pub properties: Properties,
    /// In the order given.
    pub assertions: Vec<AssertionDirective>,
    /// `-esa`.
    pub system_assertions: bool,
    /// `-Xmx`, in bytes.
    pub max_heap: Option<u64>,
    /// `-Xms`, in bytes.
    pub initial_heap: Option<u64>,
    /// `-Xss`, in bytes.
    pub stack_size: Option<u64>,
    /// In the order given.
    pub agents: Vec<Agent>,
    /// The entries of `-Xbootclasspath/a:`.
    pub boot_class_path: Vec<String>,
    /// Each `--patch-module`'s module and entries, for the boot loader.
    pub patches: Vec<(String, Vec<String>)>,
    /// What `-Xlog` and `-verbose` have asked for.
    pub logs: Vec<Log>,
    /// Whether a property of the JMX agent is given.
    pub starts_management_agent: bool,
    /// Which classes are verified.
    pub verify: Verify,
    /// `-Xint`, or another option that turns the compiler off.
    pub interpret_only: bool,
    pub(super) switches: Switches,
    /// `-Xshare:off`: neither read nor write the start-up cache.
    pub skips_cache: bool,
    /// `-Xrs`: install no handlers for the signals that end a process.
    pub reduce_signals: bool,
    /// Open the socket for `jcmd` without being asked.
    pub listens_at_start: bool,
    /// `-XX:-PrintWarnings`: say nothing of options that have no effect.
    pub hides_warnings: bool,
    /// `-Xcheck:jni`.
    pub check_jni: bool,
    /// `--enable-preview`.
    pub enable_preview: bool,
    /// Fathom's own `-XX:` flags.
    pub flags: Flags,
    /// HotSpot's `-XX:` flags that change how a program behaves.
    pub tuning: Tuning,
    /// HotSpot's options that were accepted and have no effect.
    pub ignored: Vec<String>,
    /// Words that are no option. The first is an error, unless `-XX:+IgnoreUnrecognizedVMOptions` is given.
    pub(in crate::launcher) unrecognised: Vec<String>,
    pub(super) ignores_unrecognised: bool,
    /// Every option's word, as `RuntimeMXBean.getInputArguments` lists them.
    pub vm_arguments: Vec<String>,
}

/// HotSpot's flags that decide one thing together. The last setting of each counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Switches {
    pub compiler_is_off: bool,
    pub stops_at_tier_zero: bool,
    pub verifies_local: bool,
    pub trusts_remote: bool,
}

/// One `-ea` or `-da`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionDirective {
    /// True for `-ea`.
    pub enable: bool,
    /// The classes that it applies to.
    pub scope: AssertionScope,
}

/// The classes that `-ea` or `-da` names. Names are written with dots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssertionScope {
    /// Every class but the boot loader's.
    All,
    /// A package and those below it. The empty name is the unnamed package alone.
    Package(String),
    /// One class.
    Class(String),
}

/// An agent to load at the start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agent {
    /// `-agentlib:jdwp=` or `-Xrunjdwp:`, with `_JAVA_JDWP_OPTIONS` appended.
    Jdwp(String),
    /// `-agentlib:` or `-Xrun`.
    Library {
        /// The library's name, without `lib` and `.so`.
        name: String,
        /// What is passed to `Agent_OnLoad`.
        options: Option<String>,
    },
    /// `-agentpath:`.
    Path {
        /// The library's file.
        path: String,
        /// What is passed to `Agent_OnLoad`.
        options: Option<String>,
    },
    /// `-javaagent:`.
    Java {
        /// The agent's jar.
        jar: String,
        /// What is passed to `premain`.
        options: Option<String>,
    },
}

impl Options {
    /// The class path, with its wildcards expanded.
    pub fn class_path(&self) -> &str {
        self.properties.get("java.class.path").unwrap_or_default()
    }
}
