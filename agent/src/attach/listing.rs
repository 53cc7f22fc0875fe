//! The file through which `jps` and `jcmd -l` find the process, and `jstat` reads its counters: HotSpot's
//! performance data. A thread rewrites it in place, and it is removed at exit.

use std::ffi::CStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;
use std::{process, ptr, thread};

use fathom_vm::tool::{self, inspect};
use rustix::process::geteuid;

use super::counters::{self, Counter};
use super::socket::DIRECTORY;

/// The magic number, then: little-endian, version 2.0, ready to be read.
const SIGNATURE: [u8; 8] = [0xCA, 0xFE, 0xC0, 0xC0, 1, 2, 0, 1];
const PROLOGUE_SIZE: usize = 32;
const ENTRY_HEADER_SIZE: usize = 20;
// An entry's attributes.
const SUPPORTED: u8 = 1;
const STRING_UNIT: u8 = 5;
const VARIABLE: u8 = 3;
const UPDATE_PERIOD: Duration = Duration::from_millis(100);
const UPDATER_STACK: usize = 128 << 10;
/// Readers refuse a file that is not made of whole pages.
const PAGE_SIZE: usize = 4096;

static FILE: OnceLock<PathBuf> = OnceLock::new();

/// Lets `jps` and `jcmd -l` list the process, and `jstat` watch it. A failure is only logged: the program matters more.
pub fn publish(is_attachable: bool) {
    let [command, flags, arguments] = inspect::agent_properties().map(|(_, value)| value);
    let constants = [
        ("sun.rt.javaCommand", command),
        ("java.rt.vmFlags", flags),
        ("java.rt.vmArgs", arguments),
        ("sun.rt.jvmCapabilities", if is_attachable { "10" } else { "00" }.into()),
        ("java.property.java.vm.version", env!("CARGO_PKG_VERSION").into()),
    ];
    let content = move || {
        let texts = constants.iter().map(|(name, text)| (name.to_string(), Counter::text(text)));
        encode(texts.chain(counters::now()).collect())
    };
    let updater = thread::Builder::new().name("perf-counters".into()).stack_size(UPDATER_STACK);
    let published = create(&content()).and_then(|path| {
        updater.spawn(move || {
            loop {
                thread::sleep(UPDATE_PERIOD);
                if update(path, &content())
                    .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
                {
                    return;
                }
            }
        })
    });
    if let Err(error) = published {
        tracing::warn!("jps and jstat will not show this process: {error}");
    }
}

/// The file is not mapped, so a slow disk cannot stall a collection, nor kept open, so the program cannot close it.
fn update(path: &Path, content: &[u8]) -> io::Result<()> {
    File::options().write(true).custom_flags(libc::O_NOFOLLOW).open(path)?.write_all(content)
}

#[allow(unsafe_code, reason = "only the C library knows every source of users' names")]
fn user_name(user: libc::uid_t) -> io::Result<String> {
    let mut entry = MaybeUninit::uninit();
    let mut strings = vec![0; 64 * 1024];
    let mut found = ptr::null_mut();
    // SAFETY: the three places are writable, and `strings` is as long as is claimed.
    let error = unsafe {
        libc::getpwuid_r(user, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found)
    };
    if error != 0 {
        return Err(io::Error::from_raw_os_error(error));
    }
    if found.is_null() {
        return Err(io::Error::other("the user has no name"));
    }
    // SAFETY: `found` points at `entry`, which is filled in, and its name at a C string in `strings`.
    Ok(unsafe { CStr::from_ptr((*found).pw_name) }.to_string_lossy().into_owned())
}

fn create(content: &[u8]) -> io::Result<&'static Path> {
    let user = geteuid().as_raw();
    let folder = Path::new(DIRECTORY).join(format!("hsperfdata_{}", user_name(user)?));
    DirBuilder::new().recursive(true).mode(0o755).create(&folder)?;
    // Anyone can make that name first, and the command line may hold secrets.
    let found = folder.symlink_metadata()?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("others can write to {}", folder.display())));
    }
    let path = FILE.get_or_init(|| folder.join(process::id().to_string()));
    // A killed process with the same id may have left one.
    remove();
    tool::on_exit(|_| remove());
    File::options().write(true).create_new(true).mode(0o600).open(path)?.write_all(content)?;
    Ok(path)
}

fn remove() {
    let _ = FILE.get().map(fs::remove_file);
}

fn encode(counters: Vec<(String, Counter)>) -> Vec<u8> {
    let entries: Vec<u8> = counters.iter().flat_map(|(name, value)| entry(name, value)).collect();
    let used = PROLOGUE_SIZE + entries.len();
    // The zeros are the bytes that did not fit, and the two halves of the time of the last change.
    let numbers = words([used, 0, 0, 0, PROLOGUE_SIZE, counters.len()]);
    let mut file = [&SIGNATURE[..], &numbers, &entries].concat();
    file.resize(used.next_multiple_of(PAGE_SIZE), 0);
    file
}

fn entry(name: &str, counter: &Counter) -> Vec<u8> {
    let (kind, unit, length, value) = match counter {
        Counter::Number(unit, number) => (b'J', *unit as u8, 0, number.to_le_bytes().to_vec()),
        Counter::Text(bytes) => (b'B', STRING_UNIT, bytes.len(), bytes.clone()),
    };
    let value_offset = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8);
    let size = (value_offset + value.len()).next_multiple_of(8);
    let mut entry = words([size, ENTRY_HEADER_SIZE, length]);
    entry.extend([kind, SUPPORTED, unit, VARIABLE]);
    entry.extend(words([value_offset]));
    entry.extend(name.bytes());
    entry.resize(value_offset, 0);
    entry.extend(value);
    entry.resize(size, 0);
    entry
}

fn words<const N: usize>(numbers: [usize; N]) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number as u32).to_le_bytes()).collect()
}
