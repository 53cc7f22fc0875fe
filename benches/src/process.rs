//! Runs a program to its end, and says what that took.

use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::{Error, Result};

/// A run that takes longer than this counts as hung.
pub const TIME_LIMIT: Duration = Duration::from_secs(300);

/// A run that ended with status 0.
pub struct Finished {
    pub stdout: String,
    pub stderr: String,
    pub wall: Duration,
    pub peak_bytes: f64,
}

pub fn run(command: &mut Command) -> Result<Finished> {
    let program = PathBuf::from(command.get_program());
    let failed = Error::at(program.clone());
    // Files, unlike pipes, need no reader to run beside the program.
    let stdout = tempfile::tempfile().map_err(Error::at(env::temp_dir()))?;
    let stderr = tempfile::tempfile().map_err(Error::at(env::temp_dir()))?;
    command.stdin(Stdio::null());
    command.stdout(stdout.try_clone().map_err(&failed)?);
    command.stderr(stderr.try_clone().map_err(&failed)?);

    let started = Instant::now();
    let mut child = command.spawn().map_err(&failed)?;
    let pid = child.id().cast_signed();
    let (ended, has_ended) = mpsc::channel();
    thread::spawn(move || ended.send((reap(pid), started.elapsed())).is_ok());
    let Ok((reaped, wall)) = has_ended.recv_timeout(TIME_LIMIT) else {
        child.kill().map_err(&failed)?;
        return Err(Error::Hung { program, after: TIME_LIMIT });
    };

    let (status, usage) = reaped.map_err(&failed)?;
    let stdout = text(stdout).map_err(&failed)?;
    let stderr = text(stderr).map_err(&failed)?;
    if !status.success() {
        return Err(Error::Crashed { program, status, stderr });
    }
    Ok(Finished { stdout, stderr, wall, peak_bytes: usage.ru_maxrss as f64 * 1024.0 })
}

/// Waits for a child. The standard library's wait does not report peak memory.
#[allow(unsafe_code)]
fn reap(pid: libc::pid_t) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, for which zero is valid.
    let mut usage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to locals that outlive the call.
    if unsafe { libc::wait4(pid, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}

fn text(mut file: fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
