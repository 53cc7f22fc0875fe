//! Watching what C code prints through the C library's `stdout` and `stderr`.
//!
//! glibc's streams call the kernel through a table of functions, and `write` itself cannot be interposed for them. So
//! that table's entry is replaced. The streams and their descriptors stay as they are, and so does their buffering.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::{io, process, ptr, slice};

use super::library;

/// For streams of bytes and of wide characters. Both are part of glibc's ABI.
const TABLES: [&CStr; 2] = [c"_IO_file_jumps", c"_IO_wfile_jumps"];
const WRITE_ENTRY: usize = 15;

type Write = unsafe extern "C" fn(*mut libc::FILE, *const u8, isize) -> isize;
/// Is given a descriptor, 1 or 2, and the bytes that have just been written to it.
pub type Watcher = fn(i32, &[u8]);

/// With the id of the process that it is for.
static WATCHER: OnceLock<(Watcher, u32)> = OnceLock::new();

unsafe extern "C" {
    static stdout: *mut libc::FILE;

    fn _IO_file_write(stream: *mut libc::FILE, bytes: *const u8, length: isize) -> isize;
    fn ftrylockfile(stream: *mut libc::FILE) -> c_int;
    fn funlockfile(stream: *mut libc::FILE);
}

/// A process has one watcher.
pub fn watch(watcher: Watcher) -> io::Result<()> {
    WATCHER.get_or_init(|| (watcher, process::id()));
    // The tables are read-only, and a write through this file leaves their pages so.
    let memory = File::options().write(true).open("/proc/self/mem")?;
    for name in TABLES {
        // SAFETY: null stands for the whole process.
        let table = unsafe { library::symbol(ptr::null_mut::<c_void>(), name) };
        let entry = table.map(|table| table.cast::<usize>().as_ptr().wrapping_add(WRITE_ENTRY));
        // SAFETY: the tables have 21 entries.
        let entry =
            entry.filter(|entry| unsafe { entry.read() } == _IO_file_write as Write as usize);
        let entry =
            entry.ok_or_else(|| io::Error::other("the C library's streams are not glibc's"))?;
        memory.write_all_at(&(write as Write as usize).to_ne_bytes(), entry.addr() as u64)?;
    }
    Ok(())
}

/// # Safety
/// The arguments are those of `_IO_file_write`.
unsafe extern "C" fn write(stream: *mut libc::FILE, bytes: *const u8, length: isize) -> isize {
    // SAFETY: promised by the caller. `errno` is this thread's own.
    unsafe {
        let written = _IO_file_write(stream, bytes, length);
        let errno = *libc::__errno_location();
        let (watcher, owner) = *WATCHER.wait();
        // The child of a `fork` must take none of its parent's locks.
        if let (descriptor @ (1 | 2), 1..) = (libc::fileno(stream), written)
            && owner == process::id()
        {
            watcher(descriptor, slice::from_raw_parts(bytes, written as usize));
        }
        *libc::__errno_location() = errno;
        written
    }
}

/// Writes out now what `exit` would, unless another thread is using `stdout`.
pub fn flush() {
    // SAFETY: the stream lasts as long as the process.
    unsafe {
        if ftrylockfile(stdout) == 0 {
            libc::fflush(stdout);
            funlockfile(stdout);
        }
    }
}
