//! The engine's command line and descriptors. They are part of the format, since any later release may start it.

#![expect(unsafe_code, reason = "it takes over inherited descriptors")]

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::path::PathBuf;

/// The first argument of an engine.
pub const ARGUMENT: &str = "--replay-engine";
const JDWP: &str = "--jdwp";
const TIMELINE: &str = "--timeline";
const OPTIONS: &str = "--";
const JDK_VARIABLE: &str = "JAVA_HOME";

const RECORDING_FD: RawFd = 3;
const JDWP_FD: RawFd = 4;
const TIMELINE_FD: RawFd = 5;
pub(super) const FIRST_FREE_FD: RawFd = 6;

/// All that an engine is given.
pub struct Invocation {
    /// Open for reading.
    pub recording: File,
    /// Where to accept a debugger.
    pub jdwp: Option<TcpListener>,
    /// Where to write a timeline.
    pub timeline: Option<File>,
    /// An installed JDK, which the engine may read. It is passed as `JAVA_HOME`.
    pub jdk: Option<PathBuf>,
    /// Options for the VM, which the engine checks.
    pub options: Vec<OsString>,
}

impl Invocation {
    /// The engine's side. `arguments` are those after [`ARGUMENT`].
    ///
    /// # Safety
    ///
    /// The process must not have opened any descriptor, and must call this only once.
    pub unsafe fn inherited(arguments: &[OsString]) -> io::Result<Self> {
        let mut halves = arguments.splitn(2, |word| word == OPTIONS);
        let switches = halves.next().unwrap_or_default();
        if let Some(word) = switches.iter().find(|&word| word != JDWP && word != TIMELINE) {
            return Err(io::Error::other(format!("it does not know {}", word.display())));
        }
        let take = |descriptor| {
            // SAFETY: the call touches no memory. Nothing in this process owns an inherited descriptor.
            unsafe {
                match libc::fcntl(descriptor, libc::F_GETFD) {
                    -1 => Err(io::Error::other(format!("descriptor {descriptor} is not open"))),
                    _ => Ok(OwnedFd::from_raw_fd(descriptor)),
                }
            }
        };
        let take_if = |switch, descriptor| {
            switches.iter().any(|word| word == switch).then(|| take(descriptor)).transpose()
        };
        Ok(Self {
            recording: take(RECORDING_FD)?.into(),
            jdwp: take_if(JDWP, JDWP_FD)?.map(Into::into),
            timeline: take_if(TIMELINE, TIMELINE_FD)?.map(Into::into),
            jdk: std::env::var_os(JDK_VARIABLE).map(PathBuf::from),
            options: halves.next().unwrap_or_default().to_vec(),
        })
    }

    /// The whole command line, with the program's name.
    pub(super) fn words(&self) -> Vec<OsString> {
        let jdwp = self.jdwp.as_ref().map(|_| JDWP);
        let timeline = self.timeline.as_ref().map(|_| TIMELINE);
        let own = [Some("fathom"), Some(ARGUMENT), jdwp, timeline, Some(OPTIONS)];
        own.into_iter().flatten().map(OsString::from).chain(self.options.clone()).collect()
    }

    /// The whole environment.
    pub(super) fn variables(&self) -> Option<OsString> {
        let home = self.jdk.as_ref()?.as_os_str();
        Some([JDK_VARIABLE.as_ref(), home].join(OsStr::new("=")))
    }

    /// Each descriptor, with the number that the engine finds it under.
    pub(super) fn descriptors(&self) -> impl Iterator<Item = (BorrowedFd<'_>, RawFd)> {
        let recording = Some((self.recording.as_fd(), RECORDING_FD));
        let jdwp = self.jdwp.as_ref().map(|socket| (socket.as_fd(), JDWP_FD));
        let timeline = self.timeline.as_ref().map(|file| (file.as_fd(), TIMELINE_FD));
        [recording, jdwp, timeline].into_iter().flatten()
    }
}
