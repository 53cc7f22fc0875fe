//! The demo's first part: a race is hunted, and its recording is debugged backwards. It runs the real commands.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use super::error::DemoError;

const HUNT: [&str; 9] = ["hunt", "--seed", "1", "-o", "till.fathom", "--", "-cp", ".", "Till"];
const SCRIPT_FILE: &str = "backwards.txt";
const SCRIPT: &str =
    "catch IllegalStateException\nrun\nhistory till.total\nlast-write till.total\nprint total\n";
const DEBUG: [&str; 5] = ["debug", "--recording", "till.fathom", "--script", SCRIPT_FILE];

pub fn show(fathom: &Path, folder: &Path) -> Result<(), DemoError> {
    writeln!(io::stdout(), "Hunt a race in Till.java, where two threads run `total += amount`")?;
    run(fathom, folder, &HUNT, 1)?;
    let commands = SCRIPT.trim_end().replace('\n', "; ");
    writeln!(io::stdout(), "\nGo back from the failure to its cause: {commands}")?;
    fs::write(folder.join(SCRIPT_FILE), SCRIPT)?;
    run(fathom, folder, &DEBUG, 0)
}

fn run(fathom: &Path, folder: &Path, arguments: &[&str], status: i32) -> Result<(), DemoError> {
    let mut out = io::stdout();
    writeln!(out, "  > fathom {}", arguments.join(" "))?;
    let output = Command::new(fathom).args(arguments).current_dir(folder).output()?;
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    for line in text.lines().filter(|line| !line.is_empty()) {
        writeln!(out, "  {line}")?;
    }
    match output.status.code() == Some(status) {
        true => Ok(()),
        false => Err(DemoError::Unexpected("that command has ended in another way than it should")),
    }
}
