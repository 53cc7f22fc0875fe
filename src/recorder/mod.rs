//! Creates the recording that `fathom record` or `-XX:Record` asks for, before the VM starts.

mod sink;
pub mod trial;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::process;
use std::time::SystemTime;
use std::{env, io};

use crate::launcher::{Agent, Options};
use fathom_recording::engine::Image;
use fathom_recording::{CreateError, Destination, Info, Writer};
use fathom_vm::Session;

use self::sink::{Discard, Sink};
use self::trial::Folder;
use crate::work::Run;

const DEFAULT_LIMIT: u64 = 8 << 30;

/// What a recording is to be called.
pub enum Name {
    /// `%p` in it stands for the process id, and `%%` for `%`.
    Pattern(OsString),
    /// Any name in the current folder that is free.
    Fresh,
    /// One run of a hunt. It is recorded without the engine.
    Trial(Folder),
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot record to {}: {source}", path.display())]
    Create { path: PathBuf, source: CreateError },
    #[error("a run with a debugger (-agentlib:jdwp) cannot be recorded. Debug its replay instead.")]
    Debugger,
    #[error("cannot read this executable, which a recording must carry: {0}")]
    Engine(io::Error),
    #[error("cannot start the recording: {0}")]
    Start(#[from] io::Error),
}

/// Claims the file. What takes time is left to the thread that stores the log.
pub fn start(
    name: Name,
    arguments: &[OsString],
    options: &Options,
    run: &Run,
) -> Result<Session, RecordError> {
    refuse_debugger(options)?;
    let engine = (!matches!(name, Name::Trial(_))).then(Image::of_this_process);
    let engine = engine.transpose().map_err(RecordError::Engine)?;
    let launch = postcard::to_stdvec(run).map_err(io::Error::other)?;
    let info = Info {
        command: arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        folder: env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
        time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        jdk: run.jdk_version.clone(),
        jdk_home: run.jdk_home.clone(),
        fathom: env!("CARGO_PKG_VERSION").to_owned(),
        ..Info::default()
    };
    let is_unnamed = matches!(name, Name::Fresh);
    let (destination, path) = create(name)?;
    if is_unnamed {
        fathom_vm::error_line!("fathom: recording to {}", path.display());
    }
    let writer = Writer::new(destination, options.flags.record_limit.unwrap_or(DEFAULT_LIMIT))?;
    Ok(Session::Record(Box::new(Sink::new(writer, info, engine, launch))))
}

/// A hostile schedule needs a recording, even one that is not kept.
pub fn start_unkept(options: &Options) -> Result<Session, RecordError> {
    refuse_debugger(options)?;
    Ok(Session::Record(Box::new(Discard)))
}

fn refuse_debugger(options: &Options) -> Result<(), RecordError> {
    match options.agents.iter().any(|agent| matches!(agent, Agent::Jdwp(_))) {
        true => Err(RecordError::Debugger),
        false => Ok(()),
    }
}

/// Creates the file, and returns it with its path.
pub fn create(name: Name) -> Result<(Destination, PathBuf), RecordError> {
    let path = match name {
        Name::Pattern(pattern) => expand(&pattern, process::id()),
        Name::Trial(folder) => folder.log(),
        Name::Fresh => return create_fresh(),
    };
    match Destination::replacing(&path) {
        Ok(destination) => Ok((destination, path)),
        Err(source) => Err(RecordError::Create { path, source }),
    }
}

fn create_fresh() -> Result<(Destination, PathBuf), RecordError> {
    let mut number = 0;
    loop {
        number += 1;
        let path = PathBuf::from(format!("run-{number}.fathom"));
        match Destination::new(&path) {
            Ok(Some(destination)) => return Ok((destination, path)),
            Ok(None) | Err(CreateError::InUse) => {}
            Err(source) => return Err(RecordError::Create { path, source }),
        }
    }
}

fn expand(pattern: &OsStr, pid: u32) -> PathBuf {
    let mut name = Vec::new();
    let mut bytes = pattern.as_bytes().iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match bytes.next_if(|next| byte == b'%' && b"p%".contains(next)) {
            Some(b'p') => name.extend(pid.to_string().bytes()),
            _ => name.push(byte),
        }
    }
    OsString::from_vec(name).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_process_id_and_a_doubled_percent_sign_are_replaced() {
        assert_eq!(expand("%p-%%p-%t-p%p%".as_ref(), 42).as_os_str(), "42-%p-%t-p42%");
    }
}
