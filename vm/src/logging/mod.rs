//! The logs of `-Xlog` and `-verbose`, in HotSpot's layout. A tag set that is off costs one load.
//!
//! A line is written whole, by the thread that it is about. A log that cannot be written does not stop the program.

#![forbid(unsafe_code)]

mod decorators;
mod file;

use std::io::{self, Write};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use self::file::LogFile;
use crate::config::{Log, Output, TagSet};

/// A log's file cannot be opened.
#[derive(Debug, thiserror::Error)]
#[error("Error opening log file '{name}': {source}")]
pub struct LogError {
    name: String,
    source: io::Error,
}

struct Sink {
    log: Log,
    file: Option<LogFile>,
}

static SINKS: Mutex<Vec<Sink>> = Mutex::new(Vec::new());
/// A bit for each tag set that any sink gets.
static ENABLED: AtomicU8 = AtomicU8::new(0);

pub(crate) fn start(logs: &[Log]) -> Result<(), LogError> {
    let open = |log: &Log| {
        let file = match &log.output {
            Output::File(name) => Some(
                LogFile::open(name, log)
                    .map_err(|source| LogError { name: name.clone(), source })?,
            ),
            Output::Stdout | Output::Stderr => None,
        };
        Ok(Sink { log: log.clone(), file })
    };
    let sinks = logs.iter().map(open).collect::<Result<_, _>>()?;
    change(|all| *all = sinks);
    Ok(())
}

fn change(work: impl FnOnce(&mut Vec<Sink>)) {
    let mut sinks = SINKS.lock();
    work(&mut sinks);
    let tag_sets = sinks.iter().flat_map(|sink| &sink.log.tag_sets);
    ENABLED.store(tag_sets.fold(0, |bits, &tag_set| bits | 1 << tag_set as u8), Relaxed);
}

#[inline]
pub(crate) fn is_on(tag_set: TagSet) -> bool {
    ENABLED.load(Relaxed) & 1 << tag_set as u8 != 0
}

#[inline]
pub(crate) fn write(tag_set: TagSet, message: impl FnOnce() -> String) {
    if is_on(tag_set) {
        write_to_sinks(tag_set, &message());
    }
}

#[cold]
fn write_to_sinks(tag_set: TagSet, message: &str) {
    // Names and messages come from the program, and must not forge a line or steer a terminal.
    let escape = |character: char| match character.is_control() {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    let message: String = message.chars().map(escape).collect();
    for sink in SINKS.lock().iter_mut().filter(|sink| sink.log.tag_sets.contains(&tag_set)) {
        let line = decorators::prefix(&sink.log.decorators, tag_set) + &message + "\n";
        match (&mut sink.file, &sink.log.output) {
            (Some(file), _) => file.write(&line),
            (None, Output::Stderr) => _ = io::stderr().write_all(line.as_bytes()),
            (None, _) => _ = io::stdout().write_all(line.as_bytes()),
        }
    }
}

/// A `-verbose` option, which the management beans and JVMTI can switch.
#[derive(Clone, Copy)]
pub enum Verbose {
    /// `-verbose:gc`, which logs collections.
    Gc,
    /// `-verbose:class`, which logs the loading and unloading of classes.
    Class,
    /// `-verbose:jni`, which logs the binding of native methods.
    Jni,
}

impl Verbose {
    /// What the option logs on standard output.
    pub fn tag_sets(self) -> &'static [TagSet] {
        match self {
            Self::Gc => &[TagSet::Gc],
            Self::Class => &[TagSet::ClassLoad, TagSet::ClassUnload],
            Self::Jni => &[TagSet::Jni],
        }
    }

    /// Whether the option is on now.
    pub fn is_on(self) -> bool {
        let is_printed = |sink: &Sink| {
            sink.log.output == Output::Stdout && sink.log.tag_sets.contains(&self.tag_sets()[0])
        };
        SINKS.lock().iter().any(is_printed)
    }

    /// Switches the option for the whole VM, whatever the command line said.
    pub fn set(self, is_on: bool) {
        change(|sinks| {
            let found = sinks.iter().position(|sink| sink.log.output == Output::Stdout);
            let sink = match found {
                Some(index) => &mut sinks[index],
                None => sinks.push_mut(Sink { log: Log::to(Output::Stdout), file: None }),
            };
            sink.log.tag_sets.retain(|tag_set| !self.tag_sets().contains(tag_set));
            sink.log.tag_sets.extend(self.tag_sets().iter().filter(|_| is_on));
        });
    }
}
