//! The `-verbose` options, which are the only settings that can change while the VM runs.

use std::sync::atomic::{AtomicBool, Ordering};

use super::config;

/// A `-verbose` option, which the management beans can switch.
#[derive(Clone, Copy)]
pub enum Verbose {
    /// `-verbose:gc`, which logs collections.
    Gc,
    /// `-verbose:class`, which logs class loading.
    Class,
}

static IS_INVERTED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

impl Verbose {
    fn at_start(self) -> bool {
        match self {
            Self::Gc => config().verbose_gc,
            Self::Class => config().verbose_class,
        }
    }

    /// Whether the option is on now.
    pub fn is_on(self) -> bool {
        self.at_start() != IS_INVERTED[self as usize].load(Ordering::Relaxed)
    }

    /// Switches the option for the whole VM, whatever the command line said.
    pub fn set(self, is_on: bool) {
        IS_INVERTED[self as usize].store(is_on != self.at_start(), Ordering::Relaxed);
    }
}
