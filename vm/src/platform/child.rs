//! A copy of this process that works out one answer, and ends.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

pub enum Forked {
    Parent(Child),
    Child(Answer),
}

/// The child ends as soon as this is dropped, or the parent dies.
pub struct Child {
    id: libc::pid_t,
    socket: Option<UnixStream>,
    answer: Vec<u8>,
}

pub struct Answer(UnixStream);

/// # Safety
/// The child has only the calling thread, so it must need no lock that another holds, and nothing that one is changing.
pub unsafe fn fork() -> io::Result<Forked> {
    let (socket, childs_socket) = UnixStream::pair()?;
    // SAFETY: promised by the caller.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            drop(socket);
            // A replay may send no signal, so the child watches for its end itself.
            let watched = childs_socket.try_clone().and_then(|mut watched| {
                std::thread::Builder::new().spawn(move || {
                    let _ = watched.read(&mut [0]);
                    exit()
                })
            });
            if watched.is_err() {
                exit();
            }
            Ok(Forked::Child(Answer(childs_socket)))
        }
        id => Ok(Forked::Parent(Child { id, socket: Some(socket), answer: Vec::new() })),
    }
}

/// The exit handlers are the parent's.
fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

impl Answer {
    pub fn send(&self, bytes: &[u8]) -> ! {
        let _ = (&self.0).write_all(bytes);
        exit()
    }
}

impl Child {
    /// The whole answer, unless it takes longer than `timeout`. It is empty if the child has died.
    pub fn answer(&mut self, timeout: Duration) -> Option<Vec<u8>> {
        let mut socket = self.socket.as_ref()?;
        let mut buffer = [0; 1 << 16];
        loop {
            let mut request =
                libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: there is one request.
            if unsafe { libc::poll(&mut request, 1, timeout.as_millis() as i32) } <= 0 {
                return None;
            }
            match socket.read(&mut buffer) {
                Ok(length @ 1..) => self.answer.extend(&buffer[..length]),
                _ => return Some(std::mem::take(&mut self.answer)),
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.socket = None;
        // SAFETY: no status is asked for.
        unsafe { libc::waitpid(self.id, std::ptr::null_mut(), 0) };
    }
}
