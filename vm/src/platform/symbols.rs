//! The function, line and library that an address in machine code belongs to.
//!
//! Finding them allocates and takes locks, so a process that is dying leaves it to a helper process,
//! which shares its memory and is killed if it gets stuck.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fmt;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::crash;
use super::fixed_vec::FixedVec;
use super::memory::Reservation;
use super::unwind::CodeAddress;

/// What the dynamic linker knows of an address. Finding and displaying it allocates nothing.
struct Linked {
    export: Option<&'static OsStr>,
    library: &'static OsStr,
    offset: usize,
}

impl Linked {
    fn of(code: CodeAddress) -> Option<Self> {
        // SAFETY: all zeroes is valid information, which the call only fills in.
        let found = unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(code.address() as *const _, &mut found) != 0).then_some(found)
        }?;
        let text = |text: *const c_char| {
            // SAFETY: the linker gives null or a C string, which lasts while the code is on a stack.
            (!text.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()))
        };
        Some(Self {
            export: text(found.dli_sname),
            library: text(found.dli_fname)
                .and_then(|path| Path::new(path).file_name())
                .unwrap_or_default(),
            offset: code.address() - found.dli_fbase as usize,
        })
    }

    fn function(&self) -> impl fmt::Display {
        self.export.unwrap_or(OsStr::new("?")).display()
    }

    fn place(&self) -> impl fmt::Display {
        fmt::from_fn(|formatter| {
            write!(formatter, "[{}+{:#x}]", self.library.display(), self.offset)
        })
    }
}

impl CodeAddress {
    /// The function's name, or else the library's in brackets.
    pub(crate) fn function_name(self) -> Option<String> {
        let linked = Linked::of(self)?;
        let mut name = None;
        // `resolve` expects a return address, and looks at the byte before it.
        backtrace::resolve((self.address() + 1) as *mut _, |symbol| {
            name = symbol.name().map(|name| format!("{name:#}")).or(name.take());
        });
        let export = || linked.export.map(|name| name.display().to_string());
        Some(name.or_else(export).unwrap_or_else(|| format!("[{}]", linked.library.display())))
    }
}

impl fmt::Display for CodeAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(linked) = Linked::of(*self) else {
            return write!(formatter, "{:#x}", self.address());
        };
        let mut function = linked.function().to_string();
        let mut source = None;
        // It takes a return address. Inlined functions come first, and the frame's own last.
        backtrace::resolve((self.address() + 1) as *mut _, |symbol| {
            if let Some(name) = symbol.name() {
                function = format!("{name:#}");
            }
            let file = symbol.filename().and_then(Path::file_name);
            source = file
                .zip(symbol.lineno())
                .map(|(file, line)| format!("({}:{line})", file.display()));
        });
        write!(formatter, "{function}{} {}", source.unwrap_or_default(), linked.place())
    }
}

const MOST_ADDRESSES: usize = 1024;
const LONGEST_TEXT: usize = 496;
const HELPER_STACK: usize = 4 << 20;
/// The helper's time limit for its first steps, which are quick unless the crash has left a lock held.
const SECONDS_FOR_LOCKS: u32 = 2;
const SECONDS_FOR_LINES: u32 = 15;

#[derive(Clone, Copy)]
struct Entry {
    code: CodeAddress,
    length: usize,
    text: [u8; LONGEST_TEXT],
}

impl Entry {
    /// A text that is too long is cut short.
    fn set(&mut self, description: fmt::Arguments) {
        let mut text = [0; LONGEST_TEXT];
        let mut rest = &mut text[..];
        let _ = rest.write_fmt(description);
        let length = LONGEST_TEXT - rest.len();
        *self = Self { code: self.code, length, text };
    }
}

/// The descriptions of some addresses, found in a way that is fit for a signal handler.
pub struct Symbols(FixedVec<Entry>);

impl Symbols {
    pub fn look_up(addresses: impl Iterator<Item = CodeAddress>) -> Self {
        let mut entries = FixedVec::with_capacity(MOST_ADDRESSES);
        for code in addresses {
            if !entries.iter().any(|entry: &Entry| entry.code == code) {
                entries.push(Entry { code, length: 0, text: [0; LONGEST_TEXT] });
            }
        }
        if let Ok(stack) = Reservation::anywhere(HELPER_STACK) {
            let top = stack.end() as *mut c_void;
            // SAFETY: the helper has a stack of its own. It borrows the entries and this thread's
            // thread-local storage, neither of which is used here until it has ended.
            unsafe {
                let helper = libc::clone(help, top, libc::CLONE_VM, (&raw mut entries).cast());
                while helper > 0
                    && libc::waitpid(helper, std::ptr::null_mut(), libc::__WALL) < 0
                    && libc::kill(helper, 0) == 0
                {}
            }
        }
        Self(entries)
    }

    /// The bare address, if nothing was found in time.
    pub fn describe(&self, code: CodeAddress) -> impl fmt::Display {
        let entry = self.0.iter().find(|entry| entry.code == code && entry.length > 0);
        fmt::from_fn(move |formatter| match entry {
            Some(entry) => {
                write!(formatter, "{}", OsStr::from_bytes(&entry.text[..entry.length]).display())
            }
            None => write!(formatter, "{:#x}", code.address()),
        })
    }
}

/// The helper process. It first does the look-ups that need no `malloc`, since the crash may have been inside that.
extern "C" fn help(entries: *mut c_void) -> c_int {
    extern "C" fn leave() {
        // SAFETY: `_exit` has no preconditions.
        unsafe { libc::_exit(0) }
    }
    for signal in crash::SIGNALS.map(|(signal, _)| signal).into_iter().chain([libc::SIGALRM]) {
        crash::handle(signal, leave as *const () as usize);
    }
    // SAFETY: the descriptors and the timer are the helper's own, and `look_up` has lent the entries.
    let entries = unsafe {
        libc::syscall(libc::SYS_close_range, 0, c_int::MAX, 0);
        libc::alarm(SECONDS_FOR_LOCKS);
        &mut *entries.cast::<FixedVec<Entry>>()
    };
    for entry in entries.iter_mut() {
        if let Some(linked) = Linked::of(entry.code) {
            entry.set(format_args!("{} {}", linked.function(), linked.place()));
        }
    }
    // This is too large for the thread's cache, so it needs the arena's lock.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(64 << 10)));
    // SAFETY: as above.
    unsafe { libc::alarm(SECONDS_FOR_LINES) };
    for entry in entries.iter_mut() {
        let code = entry.code;
        entry.set(format_args!("{code}"));
    }
    0
}
