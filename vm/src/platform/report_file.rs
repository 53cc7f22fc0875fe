//! The text of the fatal report, and the files and streams that it is written to. All of it is async-signal-safe.

use std::ffi::{CStr, OsStr, c_int};
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{fmt, io};

use super::memory::Reservation;

const CAPACITY: usize = 16 << 20;
const OWNER_ONLY: u32 = 0o600;
/// Tried in this order, after the path that the user has given.
const DEFAULT_PATHS: [&str; 2] = ["fathom_err_pid%p.log", "/tmp/fathom_err_pid%p.log"];

static MEMORY: OnceLock<Reservation> = OnceLock::new();
static LENGTH: AtomicUsize = AtomicUsize::new(0);

/// Sets room aside now, since there may be none left when it is needed.
pub fn reserve() -> io::Result<()> {
    let memory = Reservation::anywhere(CAPACITY)?;
    MEMORY.get_or_init(|| memory);
    Ok(())
}

/// The one report of the process. Only the thread that is reporting may write to it.
pub struct Report;

impl Report {
    pub fn room(&self) -> usize {
        CAPACITY - LENGTH.load(SeqCst)
    }

    pub fn bytes(&self) -> &'static [u8] {
        // SAFETY: that much has been written, and is never changed or unmapped.
        unsafe { std::slice::from_raw_parts(MEMORY.wait().start() as _, LENGTH.load(SeqCst)) }
    }

    /// Writes the report to the first place that takes it, and says where on standard error.
    pub fn publish(&self, wanted: Option<&Path>) {
        if let Some(stream) = wanted.and_then(Stream::named)
            && stream.send(self.bytes())
        {
            return;
        }
        let wanted = wanted.filter(|path| Stream::named(path).is_none());
        for pattern in wanted.into_iter().chain(DEFAULT_PATHS.map(Path::new)) {
            let mut buffer = [0; libc::PATH_MAX as usize];
            let Some(path) = expand(pattern, &mut buffer) else { continue };
            let shown = OsStr::from_bytes(path.to_bytes()).display();
            match create(path).and_then(|mut file| Ok(file.write_all(self.bytes())?)) {
                Ok(()) => return STDERR.print(format_args!("fathom: the report is in {shown}\n")),
                Err(why) => STDERR.print(format_args!("fathom: cannot write {shown}: {why}\n")),
            }
        }
        STDERR.send(self.bytes());
    }
}

impl fmt::Write for Report {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if text.len() > self.room() {
            return Err(fmt::Error);
        }
        let end = (MEMORY.wait().start() + LENGTH.load(SeqCst)) as *mut u8;
        // SAFETY: the text fits, and nobody reads past the length.
        unsafe { end.copy_from(text.as_ptr(), text.len()) };
        LENGTH.fetch_add(text.len(), SeqCst);
        Ok(())
    }
}

/// `%p` stands for the process id, and `%%` for `%`. `None` if the result is too long for a path.
fn expand<'b>(pattern: &Path, buffer: &'b mut [u8]) -> Option<&'b CStr> {
    let mut out = &mut *buffer;
    let mut rest = pattern.as_os_str().as_bytes();
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (b'%', [b'p', after @ ..]) => write!(out, "{}", std::process::id()).map(|()| after),
            (b'%', [b'%', after @ ..]) => out.write_all(b"%").map(|()| after),
            _ => out.write_all(&[*first]).map(|()| after),
        }
        .ok()?;
    }
    CStr::from_bytes_until_nul(buffer).ok()
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("it is a symbolic link")]
    Link,
    #[error("it belongs to another user, or has other names")]
    Shared,
    /// Only the kind, since the system's own words for an error are allocated.
    #[error("{0}")]
    System(io::ErrorKind),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        if error.raw_os_error() == Some(libc::ELOOP) {
            Self::Link
        } else {
            Self::System(error.kind())
        }
    }
}

/// Creates the report's file. A report shows the command line and has a guessable name, so another user's is refused.
fn create(path: &CStr) -> Result<File, Refusal> {
    let flags =
        libc::O_WRONLY | libc::O_CREAT | libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_CLOEXEC;
    // SAFETY: the path is a C string, the new descriptor is nobody else's, and a process that is
    // dying has no more use for its standard input.
    let (file, user) = unsafe {
        let mut descriptor = libc::open(path.as_ptr(), flags, OWNER_ONLY);
        if descriptor < 0 && io::Error::last_os_error().raw_os_error() == Some(libc::EMFILE) {
            libc::close(libc::STDIN_FILENO);
            descriptor = libc::open(path.as_ptr(), flags, OWNER_ONLY);
        }
        if descriptor < 0 {
            return Err(io::Error::last_os_error().into());
        }
        (File::from_raw_fd(descriptor), libc::geteuid())
    };
    let found = file.metadata()?;
    if found.file_type().is_char_device() {
        return Ok(file);
    }
    if found.uid() != user || found.nlink() > 1 {
        return Err(Refusal::Shared);
    }
    if found.is_file() {
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.set_len(0)?;
    }
    Ok(file)
}

/// Standard output or error, written with no lock, and given up if it is closed or nobody reads it.
pub struct Stream {
    descriptor: c_int,
    has_failed: AtomicBool,
}

static STDOUT: Stream = Stream::new(libc::STDOUT_FILENO);
pub static STDERR: Stream = Stream::new(libc::STDERR_FILENO);

impl Stream {
    const PATIENCE_IN_MILLIS: c_int = 2000;

    const fn new(descriptor: c_int) -> Self {
        Self { descriptor, has_failed: AtomicBool::new(false) }
    }

    /// The stream that `/dev/stdout` or `/dev/stderr` names. As files they would be refused, being symbolic links.
    fn named(path: &Path) -> Option<&'static Self> {
        match path.to_str()? {
            "/dev/stdout" => Some(&STDOUT),
            "/dev/stderr" => Some(&STDERR),
            _ => None,
        }
    }

    /// In one piece if it is short, so that other threads' output does not get into it.
    pub fn print(&self, text: fmt::Arguments) {
        let mut buffer = [0; 4 * libc::PIPE_BUF];
        let mut rest = &mut buffer[..];
        let _ = rest.write_fmt(text);
        let unused = rest.len();
        self.send(&buffer[..buffer.len() - unused]);
    }

    fn send(&self, mut bytes: &[u8]) -> bool {
        while !bytes.is_empty() && !self.has_failed.load(SeqCst) {
            let mut wanted =
                libc::pollfd { fd: self.descriptor, events: libc::POLLOUT, revents: 0 };
            // SAFETY: both calls get memory of the size that they are told.
            let written = unsafe {
                match libc::poll(&mut wanted, 1, Self::PATIENCE_IN_MILLIS) {
                    1 => libc::write(
                        self.descriptor,
                        bytes.as_ptr().cast(),
                        bytes.len().min(libc::PIPE_BUF),
                    ),
                    failure => failure as isize,
                }
            };
            match written {
                1.. => bytes = &bytes[written as usize..],
                -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
                _ => self.has_failed.store(true, SeqCst),
            }
        }
        bytes.is_empty()
    }
}
