//! `Profiler.*`.

use std::path::Path;

use super::arguments::Arguments;
use super::error::{Error, Result};
use crate::profiler::{self, Rate};

pub fn start(words: &[&str]) -> Result<String> {
    let mut arguments = Arguments::of(words);
    let rate: Rate = arguments.value("-rate")?.unwrap_or_default();
    arguments.finish()?;
    profiler::start(rate)?;
    Ok(format!("Profiling at {rate} samples a second\n"))
}

pub fn dump(words: &[&str]) -> Result<String> {
    write(&file(words)?.ok_or(Error::NoFile)?)
}

/// If the file cannot be written, the profiler goes on, so that no samples are lost.
pub fn stop(words: &[&str]) -> Result<String> {
    let written = file(words)?.as_deref().map(write).transpose()?;
    profiler::stop()?;
    Ok(written.unwrap_or_default() + "The profiler has stopped\n")
}

fn file(words: &[&str]) -> Result<Option<String>> {
    let mut arguments = Arguments::of(words);
    let file = arguments.file();
    arguments.finish().map(|()| file)
}

fn write(file: &str) -> Result<String> {
    let samples = profiler::write(Path::new(file))?;
    Ok(format!("{samples} samples written to {file}\n"))
}
