//! `fathom replay --info`. It reads the whole file to check it, and runs nothing.

use std::io::{self, Write};
use std::time::Duration;

use fathom_recording::{End, Outcome, ReadError, Reader};

/// Prints as much as can be read.
pub fn print(reader: &mut Reader) -> Result<(), ReadError> {
    let info = reader.info()?;
    let words = info.command.iter().map(|word| shlex::try_quote(word).unwrap_or(word.into()));
    line("Command", &words.collect::<Vec<_>>().join(" "));
    line("Folder", &info.folder);
    line("Started", &info.time);
    line("JDK", &format!("{} in {}", info.jdk, info.jdk_home));
    line("Fathom", &format!("{} (engine {:08x})", info.fathom, info.engine_checksum));
    line("Size", &format!("{} bytes", reader.file().metadata()?.len()));

    let End { outcome, duration } = reader.end()?;
    let duration = Duration::from_millis(duration.as_millis() as u64);
    line("Duration", &humantime::format_duration(duration).to_string());
    let ending = match outcome {
        Outcome::Exited(status) => format!("the program exited with status {status}"),
        Outcome::Crashed(status) => format!("the VM crashed, with status {status}"),
        Outcome::Stopped(reason) => format!("the recording was stopped: {reason}"),
    };
    line("Ended", &ending);
    Ok(())
}

/// The text comes from the file, so it must not reach the terminal as commands. A closed pipe is no failure.
fn line(label: &str, text: &str) {
    let mut shown = String::new();
    for character in text.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    let _ = writeln!(io::stdout(), "{:<10}{shown}", format!("{label}:"));
}
