//! What depends on all the options together, and so is decided after the last.

use fathom_vm::Verify;

use super::values::{Agent, Options, Switches};
use crate::launcher::error::{LaunchError, Result};
use crate::launcher::host::Host;
use crate::launcher::ignored;

// The least sizes that `java` accepts.
const MIN_HEAP: u64 = 2 << 20;
const MIN_STACK: u64 = 136 << 10;

/// HotSpot starts its JMX agent when a property's name begins with this.
const MANAGEMENT: &str = "-Dcom.sun.management.";

impl Options {
    /// Settles what depends on all the options together.
    pub(in crate::launcher) fn finish(
        &mut self,
        host: &dyn Host,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        if let Some(word) = self.unrecognised.first().filter(|_| !self.ignores_unrecognised) {
            return Err(LaunchError::Option(format!("Unrecognized option: {word}")));
        }
        if !self.hides_warnings {
            notices.extend(ignored::warnings(&self.ignored));
        }
        self.starts_management_agent =
            self.vm_arguments.iter().any(|word| word.starts_with(MANAGEMENT));
        if self.starts_management_agent {
            self.properties.set_numbered("jdk.module.addmods.", "jdk.management.agent");
        }
        self.interpret_only |= self.switches.compiler_is_off || self.switches.stops_at_tier_zero;
        self.verify = match self.switches {
            Switches { verifies_local: true, .. } => Verify::All,
            Switches { trusts_remote: true, .. } => Verify::None,
            _ => Verify::Remote,
        };
        self.properties.set_default("java.class.path", "");
        self.properties.set_default("sun.java.launcher", "SUN_STANDARD");
        if let Some(size) = self.flags.max_direct_memory {
            self.properties.set("sun.nio.MaxDirectMemorySize", &size.to_string());
        }
        self.flags.verify_depth |= self.flags.inject_depth_fault.is_some();
        for agent in &mut self.agents {
            if let Agent::Jdwp(options) = agent
                && let Some(more) =
                    host.variable("_JAVA_JDWP_OPTIONS").filter(|more| !more.is_empty())
            {
                *options = if options.is_empty() { more } else { format!("{options},{more}") };
            }
        }
        self.check_sizes()
    }

    fn check_sizes(&self) -> Result<()> {
        if self.stack_size.is_some_and(|size| size < MIN_STACK) {
            return Err(LaunchError::Option(format!(
                "The Java thread stack size specified is too small. Specify at least {}k",
                MIN_STACK >> 10
            )));
        }
        match self.max_heap {
            Some(..MIN_HEAP) => Err(LaunchError::Initialization("Too small maximum heap")),
            Some(max) if self.initial_heap > Some(max) => Err(LaunchError::Initialization(
                "Initial heap size set to a larger value than the maximum heap size",
            )),
            _ => Ok(()),
        }
    }
}
