//! The Unix socket, the file that asks for it, and who may use them: the process's own user alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, process, thread};

use fathom_vm::tool::{self, Thread};
use parking_lot::Mutex;
use rustix::net::sockopt::socket_peercred;
use rustix::process::geteuid;

use super::{operations, wire};
use crate::metadata::ACCESS;

/// Clients look here, whatever `java.io.tmpdir` says.
pub const DIRECTORY: &str = "/tmp";

/// How long a client may be silent before its request is whole.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// The pause after a failed `accept`, which most likely ran out of file descriptors.
const BACKOFF: Duration = Duration::from_millis(100);

static WAS_OPENED: Mutex<bool> = Mutex::new(false);

pub fn path() -> PathBuf {
    Path::new(DIRECTORY).join(format!(".java_pid{}", process::id()))
}

pub fn remove() {
    let _ = fs::remove_file(path());
}

/// Whether a client of our own user has left its file, in the working directory or beside the socket.
pub fn is_asked_for() -> bool {
    let name = format!(".attach_pid{}", process::id());
    [".", DIRECTORY].into_iter().any(|directory| {
        let file = Path::new(directory).join(&name).symlink_metadata();
        file.is_ok_and(|file| file.uid() == geteuid().as_raw())
    })
}

/// Opens the socket, or opens it again if its file has been deleted.
pub fn open() -> io::Result<()> {
    let mut was_opened = WAS_OPENED.lock();
    if *was_opened && path().exists() {
        return Ok(());
    }
    if !std::mem::replace(&mut *was_opened, true) {
        tool::on_exit(|_| remove());
    }
    // A client connects as soon as it sees the name, so it is renamed into place when it is ready.
    let draft = path().with_added_extension("tmp");
    let _ = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    let publish = || {
        fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
        thread::Builder::new().name("attach-listener".into()).spawn(move || accept(&listener))?;
        fs::rename(&draft, path())
    };
    publish().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Each client gets a thread, so a silent or slow one does not block the others.
fn accept(listener: &UnixListener) {
    for client in listener.incoming() {
        match client {
            Ok(client) if socket_peercred(&client).is_ok_and(|peer| peer.uid == geteuid()) => {
                if let Err(error) =
                    tool::spawn(ACCESS, "attach", move |thread| serve(thread, &client))
                {
                    tracing::warn!("an attach client was turned away: {error}");
                }
            }
            Ok(_) => tracing::warn!("an attach client of another user was turned away"),
            Err(_) => thread::sleep(BACKOFF),
        }
    }
}

fn serve(thread: &mut Thread, client: &UnixStream) {
    let request = thread.blocking(|| {
        client.set_read_timeout(Some(READ_TIMEOUT))?;
        wire::read(client)
    });
    let answer = request.and_then(|request| operations::perform(thread, &request));
    // The client may have left: each one first connects only to see that it can.
    let _ = thread.blocking(|| wire::write(client, answer));
}
