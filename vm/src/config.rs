//! The settings that the VM was started with. They are fixed for the life of the process.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Config {
    /// System properties, in order: a later one replaces an earlier one.
    pub properties: Vec<(String, String)>,
    /// The options as the user gave them, for programs that ask.
    pub arguments: Vec<String>,
    /// Searched by the boot loader after the JDK's own classes.
    pub boot_class_path: Vec<PathBuf>,
    /// In bytes. The default is a quarter of physical memory.
    pub max_heap: Option<usize>,
    pub initial_heap: usize,
    /// In bytes, for threads that ask for no size of their own.
    pub stack_size: usize,
    /// Collector stress: collect at every so many allocations.
    pub collect_every: Option<NonZeroU64>,
    pub enable_preview: bool,
    pub verbose_gc: bool,
    pub verbose_class: bool,
    pub verify_depth: bool,
    pub print_depth_checks: bool,
    /// The number of the depth comparison before which the counter is made wrong.
    pub inject_depth_fault: Option<NonZeroU64>,
    pub safepoint_timeout: Duration,
    pub error_file: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            properties: Vec::new(),
            arguments: Vec::new(),
            boot_class_path: Vec::new(),
            max_heap: None,
            initial_heap: 0,
            stack_size: 1 << 20,
            collect_every: None,
            enable_preview: false,
            verbose_gc: false,
            verbose_class: false,
            verify_depth: false,
            print_depth_checks: false,
            inject_depth_fault: None,
            safepoint_timeout: Duration::from_secs(10),
            error_file: None,
        }
    }
}

static CONFIG: OnceLock<Config> = OnceLock::new();

/// Fails if a VM has already been started in this process.
pub(crate) fn install(config: Config) -> Result<(), Box<Config>> {
    CONFIG.set(config).map_err(Box::new)
}

#[inline]
pub(crate) fn config() -> &'static Config {
    CONFIG.get().expect("the configuration is installed before the VM runs")
}
