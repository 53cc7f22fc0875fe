//! Starts the JDK's JMX agent at start-up. The launcher has added its module.

use crate::config::config;
use crate::model::known::known_classes;
use crate::threads::{Result, Thread};

known_classes! {
    AGENT = "jdk/internal/agent/Agent" {
        START = "startAgent" "()V",
    }
}

pub fn start_agent_if_asked(thread: &mut Thread) -> Result<()> {
    if !config().starts_management_agent {
        return Ok(());
    }
    START.call(thread, &[]).map(drop)
}
