//! The system calls that an engine may make. Any other fails with `ENOSYS`, which lets the C library fall back
//! on an older call that the filter can see into, as from `clone3` to `clone`.
//!
//! Old recordings run under this list, so a release may add to it but never take from it.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule, TargetArch};

/// These are allowed whatever their arguments.
///
/// There is no `lseek`, `pwrite64` or `ftruncate`, so a file that is standard output can only be added to.
#[rustfmt::skip]
const FREE: &[c_long] = &[
    // Memory
    SYS_brk, SYS_madvise, SYS_membarrier, SYS_mincore, SYS_mprotect, SYS_mremap, SYS_munmap,
    // Threads and child processes
    SYS_arch_prctl, SYS_exit, SYS_exit_group, SYS_fork, SYS_futex, SYS_rseq, SYS_sched_yield,
    SYS_set_robust_list, SYS_set_tid_address, SYS_wait4, SYS_waitid,
    // Its own signals
    SYS_alarm, SYS_pause, SYS_restart_syscall, SYS_rt_sigaction, SYS_rt_sigprocmask,
    SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack,
    // Time
    SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_gettimeofday, SYS_nanosleep,
    SYS_time, SYS_timer_create, SYS_timer_delete, SYS_timer_settime,
    // Facts about itself and the machine
    SYS_getcpu, SYS_getcwd, SYS_getegid, SYS_geteuid, SYS_getgid, SYS_getpid, SYS_getppid,
    SYS_getrandom, SYS_getrlimit, SYS_getrusage, SYS_gettid, SYS_getuid, SYS_sched_getaffinity,
    SYS_sysinfo, SYS_uname,
    // Descriptors that it has
    SYS_close, SYS_close_range, SYS_dup, SYS_dup2, SYS_dup3, SYS_fstat, SYS_getdents64, SYS_pread64,
    SYS_read, SYS_readv, SYS_write, SYS_writev,
    // The dynamic linker's search
    SYS_access, SYS_newfstatat, SYS_readlink, SYS_stat, SYS_statx,
    // Pipes and waiting
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_wait, SYS_eventfd2, SYS_pipe,
    SYS_pipe2, SYS_poll, SYS_ppoll,
    // Sockets that it has
    SYS_accept, SYS_accept4, SYS_getpeername, SYS_getsockname, SYS_getsockopt, SYS_recvfrom,
    SYS_recvmsg, SYS_shutdown,
];

/// A test of the argument with this index.
#[derive(Clone, Copy)]
enum Test {
    /// The `int` has this value.
    Is(u8, c_int),
    /// All 64 bits have this value.
    IsLong(u8, u64),
    /// Of the bits in the mask, which comes first, just these are set.
    Masked(u8, c_int, c_int),
}

/// A call that is listed here is allowed if it passes all the tests of one of its rows.
fn conditional(key: u64) -> Vec<(c_long, Vec<Test>)> {
    use Test::{Is, IsLong, Masked};
    const WRITING: c_int = O_ACCMODE | O_CREAT | O_TRUNC | (O_TMPFILE & !O_DIRECTORY);
    const THREAD_OR_FORK: c_int = CSIGNAL
        | CLONE_VM
        | CLONE_FS
        | CLONE_FILES
        | CLONE_SIGHAND
        | CLONE_THREAD
        | CLONE_SYSVSEM
        | CLONE_SETTLS
        | CLONE_PARENT
        | CLONE_PARENT_SETTID
        | CLONE_CHILD_SETTID
        | CLONE_CHILD_CLEARTID;
    const SOCKET_TYPE: c_int = !(SOCK_CLOEXEC | SOCK_NONBLOCK);
    let own = std::process::id().cast_signed();
    vec![
        // `execveat` ignores a sixth argument, so that carries a key. The exec erases the key, so only the first passes.
        (SYS_execveat, vec![IsLong(5, key)]),
        (SYS_open, vec![Masked(1, WRITING, 0)]),
        (SYS_openat, vec![Masked(2, WRITING, 0)]),
        (SYS_mmap, vec![Masked(3, MAP_SHARED, 0)]),
        (SYS_mmap, vec![Masked(3, MAP_ANONYMOUS, MAP_ANONYMOUS)]),
        (SYS_clone, vec![Masked(0, !THREAD_OR_FORK, 0)]),
        (SYS_kill, vec![Is(0, own)]),
        (SYS_tgkill, vec![Is(0, own)]),
        (SYS_prlimit64, vec![Is(0, 0), IsLong(2, 0)]),
        (SYS_prctl, vec![Is(0, PR_SET_NAME)]),
        (SYS_prctl, vec![Is(0, PR_GET_NAME)]),
        (SYS_prctl, vec![Is(0, PR_SET_PDEATHSIG), Is(1, SIGKILL)]),
        // `F_SETFL` could take `O_APPEND` from standard output, and `F_SETOWN` could signal another process.
        (SYS_fcntl, vec![Is(1, F_GETFD)]),
        (SYS_fcntl, vec![Is(1, F_SETFD)]),
        (SYS_fcntl, vec![Is(1, F_GETFL)]),
        (SYS_fcntl, vec![Is(1, F_DUPFD_CLOEXEC)]),
        (SYS_ioctl, vec![Is(1, FIONBIO as c_int)]),
        // A datagram socket could send to any name, and `MSG_FASTOPEN` connects.
        (SYS_socketpair, vec![Is(0, AF_UNIX), Masked(1, SOCKET_TYPE, SOCK_STREAM)]),
        (SYS_socketpair, vec![Is(0, AF_UNIX), Masked(1, SOCKET_TYPE, SOCK_SEQPACKET)]),
        (SYS_sendto, vec![Masked(3, MSG_FASTOPEN, 0), IsLong(4, 0)]),
        (SYS_sendmsg, vec![Masked(2, MSG_FASTOPEN, 0)]),
        (SYS_setsockopt, vec![Is(1, IPPROTO_TCP), Is(2, TCP_NODELAY)]),
        (SYS_setsockopt, vec![Is(1, IPPROTO_TCP), Is(2, TCP_KEEPIDLE)]),
        (SYS_setsockopt, vec![Is(1, IPPROTO_TCP), Is(2, TCP_KEEPINTVL)]),
        (SYS_setsockopt, vec![Is(1, IPPROTO_TCP), Is(2, TCP_KEEPCNT)]),
        (SYS_setsockopt, vec![Is(1, SOL_SOCKET), Is(2, SO_KEEPALIVE)]),
    ]
}

impl Test {
    fn condition(self) -> Result<SeccompCondition, BackendError> {
        let bits = |value: c_int| u64::from(value.cast_unsigned());
        match self {
            Self::Is(index, value) => SeccompCondition::new(index, Dword, Eq, bits(value)),
            Self::IsLong(index, value) => SeccompCondition::new(index, Qword, Eq, value),
            Self::Masked(index, mask, value) => {
                SeccompCondition::new(index, Dword, MaskedEq(bits(mask)), bits(value))
            }
        }
    }
}

/// Sets `no_new_privs`, and installs the filter. Only an `execveat` that has `key` can then start a program.
pub fn restrict(key: u64) -> seccompiler::Result<()> {
    let mut rules: BTreeMap<_, _> = FREE.iter().map(|&call| (call, Vec::new())).collect();
    for (call, tests) in conditional(key) {
        let conditions = tests.into_iter().map(Test::condition).collect::<Result<_, _>>()?;
        rules.entry(call).or_default().push(SeccompRule::new(conditions)?);
    }
    let refuse = SeccompAction::Errno(ENOSYS.cast_unsigned());
    let filter = SeccompFilter::new(rules, refuse, SeccompAction::Allow, TargetArch::x86_64)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
