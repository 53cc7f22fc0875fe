//! The commands that say how the VM was started.

use fathom_vm::tool::{inspect, monitoring};

use super::arguments::Arguments;
use super::error::Result;

pub fn flags(words: &[&str]) -> Result<String> {
    let mut arguments = Arguments::of(words);
    let wants_all = arguments.switch("-all")?;
    arguments.finish()?;
    let text =
        if wants_all { monitoring::flag_table() } else { monitoring::chosen_flags().join(" ") };
    Ok(text + "\n")
}

pub fn command_line() -> String {
    let [command, _, arguments] = inspect::agent_properties().map(|(_, value)| value);
    let [class_path, launcher] = ["java.class.path", "sun.java.launcher"]
        .map(|name| inspect::property(name).unwrap_or_default());
    format!(
        "VM Arguments:\njvm_args: {arguments}\njava_command: {command}\n\
         java_class_path (initial): {class_path}\nLauncher Type: {launcher}\n"
    )
}

pub fn uptime() -> String {
    format!("{:.3} s\n", monitoring::uptime().as_secs_f64())
}
