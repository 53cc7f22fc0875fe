//! The sampling profiler: one thread that samples the running threads, and the profile that it fills.
//!
//! A process has one profile at a time, which starts empty.

mod call_tree;
mod formats;

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use fathom_vm::error_line;
use fathom_vm::tool::{self, monitoring::Sampler};
use parking_lot::Mutex;

use self::call_tree::CallTree;

/// Why a request to the profiler has failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is one profile at a time.
    #[error("The profiler is running already")]
    Running,
    /// It has not been started, or has been stopped.
    #[error("The profiler is not running")]
    NotRunning,
    /// Its thread cannot be made.
    #[error("The profiler cannot start: {0}")]
    Start(#[source] io::Error),
    /// The profile's file cannot be written.
    #[error("Unable to write the profile {}: {}", .0.display(), .1)]
    Write(PathBuf, #[source] io::Error),
}

/// How many times a second each running thread is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate(u32);

/// A rate is not a number from 1 to 1,000.
#[derive(Debug)]
pub struct BadRate;

impl Default for Rate {
    fn default() -> Self {
        Self(100)
    }
}

impl FromStr for Rate {
    type Err = BadRate;

    fn from_str(text: &str) -> Result<Self, BadRate> {
        text.parse().ok().filter(|rate| (1..=1000).contains(rate)).map(Self).ok_or(BadRate)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The sampling thread ends once this has been dropped.
static PROFILE: Mutex<Option<Arc<Mutex<CallTree>>>> = Mutex::new(None);

/// Starts sampling. The VM must have started.
pub fn start(rate: Rate) -> Result<(), Error> {
    let mut current = PROFILE.lock();
    if current.is_some() {
        return Err(Error::Running);
    }
    let profile = Arc::default();
    let filled = Arc::downgrade(&profile);
    let sampler = thread::Builder::new().name("profiler".into());
    sampler.spawn(move || sample(&filled, rate)).map_err(Error::Start)?;
    *current = Some(profile);
    Ok(())
}

/// Starts sampling, and writes the file when the process ends. Fails now if that cannot be created.
pub fn start_until_exit(rate: Rate, path: &Path) -> Result<(), Error> {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    fn write_at_exit(_status: i32) {
        match PATH.get().map(|path| write(path)) {
            None | Some(Ok(_) | Err(Error::NotRunning)) => {}
            Some(Err(error)) => error_line!("fathom: {error}"),
        }
    }
    formats::check_writable(path).map_err(|error| Error::Write(path.into(), error))?;
    start(rate)?;
    PATH.get_or_init(|| path.into());
    tool::on_exit(write_at_exit);
    Ok(())
}

/// Stops sampling, and drops the profile.
pub fn stop() -> Result<(), Error> {
    PROFILE.lock().take().map(drop).ok_or(Error::NotRunning)
}

/// Writes the profile so far, in the format that the name asks for. Gives the number of samples.
pub fn write(path: &Path) -> Result<u64, Error> {
    let profile = PROFILE.lock().clone().ok_or(Error::NotRunning)?;
    let stacks = profile.lock().folded();
    formats::write(path, &stacks).map_err(|error| Error::Write(path.into(), error))?;
    Ok(stacks.iter().map(|(_, samples)| samples).sum())
}

fn sample(profile: &Weak<Mutex<CallTree>>, Rate(rate): Rate) {
    let mut sampler = Sampler::default();
    let mut due = Instant::now();
    loop {
        // The period varies, so that it cannot fall in step with the program.
        let period = Duration::from_secs_f64((0.5 + fastrand::f64()) / f64::from(rate));
        due = Instant::now().max(due + period);
        thread::sleep(due.saturating_duration_since(Instant::now()));
        let Some(profile) = profile.upgrade() else { return };
        sampler.sample().into_iter().for_each(|stack| profile.lock().add(stack));
    }
}
