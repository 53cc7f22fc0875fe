//! Finds the JDK's own commands.

use std::env;
use std::path::{Path, PathBuf};

/// One of the JDK's tools: in `JAVA_HOME` if that is set, and otherwise on `PATH`.
pub fn jdk_tool(name: &str) -> PathBuf {
    match env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Path::new(&home).join("bin").join(name),
        None => name.into(),
    }
}
