//! Checkpoints: copies of the whole process, with all its threads, that can be resumed any number of times.
//!
//! `fork` copies all memory but only one thread. So every other thread is first frozen in a signal handler, which leaves
//! its registers on its own stack. A resumed copy makes a new kernel thread on each of those stacks, with the old
//! thread-local storage, and that returns from the handler. Whatever locks a thread held, it holds again.
//!
//! Until they are all back, nothing may allocate or lock. Every copy is a child of this process's parent.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::c_int;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, Builder, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use super::{code_space, signals};

/// A thread that is ending blocks all signals, and may then wait for a lock that a frozen one holds.
const PATIENCE: Duration = Duration::from_secs(1);
const OPEN: u32 = 0;
const CLOSED: u32 = 1;

struct Member {
    /// The kernel's id of the thread.
    id: AtomicI32,
    /// The C library's record of the thread, from which its thread-local storage is found.
    control_block: usize,
    /// The stack pointer while the thread is frozen, and zero otherwise.
    frozen_at: AtomicUsize,
}

struct Members {
    list: Vec<Arc<Member>>,
    /// How many threads have been spawned, and are not in the list yet.
    starting: usize,
}

static MEMBERS: Mutex<Members> = Mutex::new(Members { list: Vec::new(), starting: 0 });
static STARTED: Condvar = Condvar::new();
/// Frozen threads wait for it to open.
static GATE: AtomicU32 = AtomicU32::new(OPEN);
/// Where a control block has its thread's id, which the kernel must clear at the thread's end. Set by [`enable`].
static ID_OFFSET: OnceLock<usize> = OnceLock::new();

thread_local! {
    static OWN: Cell<*const Member> = const { Cell::new(ptr::null()) };
}

/// The process in which [`take`] has returned.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    /// The one that called it.
    Original,
    /// A copy that has been resumed from the checkpoint.
    Resumed,
}

fn signal() -> c_int {
    libc::SIGRTMAX() - 4
}

/// Lets checkpoints be taken from now on. Every later thread must come from [`spawn`].
pub fn enable() {
    ID_OFFSET.get_or_init(|| {
        // SAFETY: all zeroes is a valid action. A control block starts at `pthread_self`, and has the id among its fields.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_RESTART;
            libc::sigfillset(&mut action.sa_mask);
            libc::sigaction(signal(), &action, ptr::null_mut());
            let fields = libc::pthread_self() as *const i32;
            (0..).take_while(|&index| *fields.add(index) != libc::gettid()).count()
                * size_of::<i32>()
        }
    });
    if OWN.get().is_null() {
        enrol(&mut MEMBERS.lock());
    }
}

/// Starts a thread that checkpoints include.
pub fn spawn<R: Send + 'static>(
    builder: Builder,
    body: impl FnOnce() -> R + Send + 'static,
) -> io::Result<JoinHandle<R>> {
    if ID_OFFSET.get().is_none() {
        return builder.spawn(body);
    }
    let count_in = |members: &mut Members| {
        members.starting -= 1;
        STARTED.notify_all();
    };
    MEMBERS.lock().starting += 1;
    let spawned = builder.spawn(move || {
        let mut members = MEMBERS.lock();
        enrol(&mut members);
        count_in(&mut members);
        drop(members);
        body()
    });
    spawned.inspect_err(|_| count_in(&mut MEMBERS.lock()))
}

fn enrol(members: &mut Members) {
    // SAFETY: neither call has preconditions.
    let (id, control_block) = unsafe { (libc::gettid(), libc::pthread_self() as usize) };
    let is_due_for_pruning = members.list.len().is_power_of_two();
    members.list.retain(|member| {
        member.id.load(SeqCst) != id && (!is_due_for_pruning || member.is_alive())
    });
    let member = Arc::new(Member { id: id.into(), control_block, frozen_at: 0.into() });
    OWN.set(Arc::as_ptr(&member));
    members.list.push(member);
    signals::unblock([signal()]);
}

impl Member {
    /// Only a thread of this process has a processor-time clock that can be read.
    fn is_alive(&self) -> bool {
        const THREAD_CLOCK: c_int = 6;
        let mut time = MaybeUninit::uninit();
        // SAFETY: the call only fills in the structure.
        unsafe {
            libc::clock_gettime(!self.id.load(SeqCst) << 3 | THREAD_CLOCK, time.as_mut_ptr()) == 0
        }
    }

    fn is_frozen(&self) -> bool {
        self.frozen_at.load(SeqCst) != 0
    }

    /// A confined replay may not send signals, since they could reach other processes. A timer's cannot.
    fn send_signal(&self) -> Option<Timer> {
        let mut id: c_int = 0;
        // SAFETY: all zeroes is valid for both structures, and the calls write only the id.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal();
            event.sigev_notify_thread_id = self.id.load(SeqCst);
            let mut long_ago: libc::itimerspec = std::mem::zeroed();
            long_ago.it_value.tv_nsec = 1;
            let created =
                libc::syscall(libc::SYS_timer_create, libc::CLOCK_MONOTONIC, &event, &mut id);
            let timer = (created == 0).then(|| Timer(id))?;
            libc::syscall(libc::SYS_timer_settime, id, libc::TIMER_ABSTIME, &long_ago, 0_usize);
            Some(timer)
        }
    }
}

struct Timer(c_int);

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the call touches no memory.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}

extern "C" fn on_signal(_: c_int) {
    // SAFETY: a member stays in the list for as long as its thread lives.
    let Some(own) = (unsafe { OWN.get().as_ref() }) else { return };
    // SAFETY: both words outlive the call.
    unsafe { freeze(own.frozen_at.as_ptr(), GATE.as_ptr()) };
    own.frozen_at.store(0, SeqCst);
}

/// Pushes the callee-saved registers, stores the stack pointer, and waits for the gate without touching the stack.
#[unsafe(naked)]
unsafe extern "C" fn freeze(stack_pointer: *mut usize, gate: *mut u32) {
    naked_asm!(
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "push \\register",
        ".endr",
        "mov [rdi], rsp",
        "mov rdi, rsi",
        "2:",
        "mov eax, {futex}",
        "mov esi, {wait}",
        "mov edx, {closed}",
        "xor r10d, r10d",
        "syscall",
        "cmp dword ptr [rdi], {closed}",
        "je 2b",
        ".irp register, r15, r14, r13, r12, rbp, rbx",
        "pop \\register",
        ".endr",
        "ret",
        futex = const libc::SYS_futex,
        wait = const libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG,
        closed = const CLOSED,
    )
}

/// Makes a thread that returns from [`freeze`]. The arguments are in the registers where `clone` wants them.
#[unsafe(naked)]
unsafe extern "C" fn revive(
    flags: c_int,
    stack: usize,
    id: usize,
    _: usize,
    control_block: usize,
) -> isize {
    naked_asm!(
        "mov r10, rdx",
        "mov edi, edi",
        "mov eax, {clone}",
        "syscall",
        "test rax, rax",
        "jnz 2f",
        ".irp register, r15, r14, r13, r12, rbp, rbx",
        "pop \\register",
        ".endr",
        "2:",
        "ret",
        clone = const libc::SYS_clone,
    )
}

/// Makes a checkpoint, which lives until the other end of the socket `control` is closed.
///
/// Each descriptor that is sent there resumes a copy, in which it has taken the place of `link`.
pub fn take(link: BorrowedFd, control: OwnedFd) -> io::Result<Side> {
    let _code = code_space::share();
    let link = link.as_raw_fd();
    let (sender, receiver) = mpsc::channel();
    // The thread that forks is the first of the copy, and so must never end there.
    let forker = Builder::new().spawn(move || {
        let side = freeze_and_fork(link, control);
        let is_resumed = matches!(side, Ok(Side::Resumed));
        sender.send(side).expect("the caller waits");
        while is_resumed && !sleep() {}
    })?;
    let side = receiver.recv().map_err(io::Error::other)?;
    if matches!(side, Ok(Side::Resumed)) {
        std::mem::forget(forker);
    } else {
        forker.join().expect("a panic ends the VM");
    }
    side
}

fn sleep() -> bool {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pause() == 0 }
}

fn freeze_and_fork(link: c_int, control: OwnedFd) -> io::Result<Side> {
    signals::block([signal()]);
    let mut members = MEMBERS.lock();
    STARTED.wait_while(&mut members, |members| members.starting > 0);
    members.list.retain(|member| member.is_alive());
    while members.list.iter().any(|member| member.is_frozen()) {
        thread::yield_now();
    }
    let forked = freeze_all(&members.list).and_then(|()| fork());
    if let Ok(Forked::Child) = forked {
        wait_to_resume(link, control);
        code_space::unshare();
        GATE.store(OPEN, SeqCst);
        revive_all(&members.list);
        return Ok(Side::Resumed);
    }
    GATE.store(OPEN, SeqCst);
    let wake = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word is static.
    unsafe { libc::syscall(libc::SYS_futex, GATE.as_ptr(), wake, c_int::MAX) };
    forked.map(|_| Side::Original)
}

fn freeze_all(members: &[Arc<Member>]) -> io::Result<()> {
    GATE.store(CLOSED, SeqCst);
    let deadline = Instant::now() + PATIENCE;
    for member in members {
        let _timer = member.send_signal();
        while !member.is_frozen() && member.is_alive() {
            if Instant::now() > deadline {
                return Err(io::ErrorKind::TimedOut.into());
            }
            thread::yield_now();
        }
    }
    Ok(())
}

fn revive_all(members: &[Arc<Member>]) {
    use libc::{CLONE_CHILD_CLEARTID, CLONE_FILES, CLONE_FS, CLONE_PARENT_SETTID, CLONE_SETTLS};
    use libc::{CLONE_SIGHAND, CLONE_SYSVSEM, CLONE_THREAD, CLONE_VM};
    const SHARED: c_int = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_SYSVSEM;
    const FLAGS: c_int =
        SHARED | CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    let id_offset = ID_OFFSET.get().copied().unwrap_or_default();
    for Member { id, control_block, frozen_at } in members.iter().map(Arc::as_ref) {
        let stack = frozen_at.load(SeqCst);
        if stack == 0 {
            continue;
        }
        // SAFETY: the stack is as `freeze` has left it, and no other thread of this process has it.
        let new = unsafe { revive(FLAGS, stack, control_block + id_offset, 0, *control_block) };
        if new < 0 {
            exit();
        }
        // The next checkpoint may come before the thread has run, and must find it alive.
        id.store(new as i32, SeqCst);
    }
}

enum Forked {
    Parent,
    Child,
}

/// The C library's `fork` would wait for the locks of frozen threads, and hand their stacks out again.
fn fork() -> io::Result<Forked> {
    let flags = (libc::CLONE_PARENT | libc::SIGCHLD) as usize;
    // SAFETY: without `CLONE_VM` the child runs on in its own copy of this stack.
    match unsafe { libc::syscall(libc::SYS_clone, flags, 0_usize, 0_usize, 0_usize, 0_usize) } {
        0 => Ok(Forked::Child),
        1.. => Ok(Forked::Parent),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Returns only in copies.
fn wait_to_resume(link: c_int, control: OwnedFd) {
    // SAFETY: the link's owner keeps a descriptor that is open.
    let replace_link = |by: &OwnedFd| unsafe { libc::dup2(by.as_raw_fd(), link) };
    replace_link(&control);
    loop {
        let new = receive_descriptor(control.as_fd()).unwrap_or_else(|| exit());
        if let Ok(Forked::Child) = fork() {
            replace_link(&new);
            return;
        }
    }
}

fn receive_descriptor(socket: BorrowedFd) -> Option<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut ancillary, RecvFlags::empty()).ok()?;
    match ancillary.drain().next()? {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }
}

/// The exit handlers belong to the process that runs.
pub fn exit() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}
