// Stands in for the engine of a recording. The first word after `--` says what it does.

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { RECORDING = 3, JDWP = 4, TIMELINE = 5 };

// Prints all that it has been given, and uses each descriptor.
static int describe(char **arguments) {
    for (char **word = arguments; *word; word++) printf("[%s]", *word);
    printf("\nenvironment: %s\ndescriptors:", environ[0] ? environ[0] : "empty");
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        if (fcntl(descriptor, F_GETFD) != -1) printf(" %d", descriptor);
    char name[7] = "";
    int is_read_only = (fcntl(RECORDING, F_GETFL) & O_ACCMODE) == O_RDONLY;
    if (pread(RECORDING, name, 6, 1) != 6 || read(STDIN_FILENO, name, 1) != 0) return 1;
    printf("\nrecording: %s, %s\n", name, is_read_only ? "read-only" : "writable");
    if (write(TIMELINE, "{}", 2) != 2 && errno != EBADF) return 1;
    struct sockaddr_in own;
    if (getsockname(JDWP, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0) {
        printf("Listening for transport dt_socket at address: %d\n", ntohs(own.sin_port));
        if (write(accept(JDWP, NULL, NULL), "accepted", 8) != 8) return 1;
    }
    return 42;
}

// The filter answers ENOSYS, and Landlock EACCES. Any other error comes from a call that was let through.
static void report(const char *what, long result) {
    int is_refused = result == -1 && (errno == ENOSYS || errno == EACCES);
    printf("%s: %s\n", what, is_refused ? "refused" : "allowed");
}

static const char *in(const char *folder, const char *name) {
    char *path;
    return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

// Runs `true` in a child, which ends with the error if it cannot.
static long start_program(int by_descriptor) {
    char *words[] = {"/bin/true", NULL};
    int status;
    if (fork() == 0) {
        if (by_descriptor) syscall(SYS_execveat, AT_FDCWD, words[0], words, environ, 0, 0);
        else execve(words[0], words, environ);
        _exit(errno);
    }
    wait(&status);
    errno = WEXITSTATUS(status);
    return errno ? -1 : 0;
}

// `folder` has the files `kept` and `spare`, `port` is on loopback, and `other` is a process of the test's.
static int trespass(const char *folder, int port, pid_t other) {
    const char *kept = in(folder, "kept");
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    struct termios terminal;
    int pair[2];
    report("write", open(kept, O_WRONLY));
    report("update", open(kept, O_RDWR));
    report("truncate on opening", open(kept, O_RDONLY | O_TRUNC));
    report("truncate", truncate(kept, 1));
    report("create", open(in(folder, "new"), O_RDONLY | O_CREAT, 0600));
    report("create the old way", syscall(SYS_creat, in(folder, "old"), 0600));
    report("create unnamed", open(folder, O_RDWR | O_TMPFILE, 0600));
    report("make a folder", mkdir(in(folder, "folder"), 0700));
    report("link", symlink(kept, in(folder, "link")));
    report("change the mode", chmod(kept, 0777));
    report("change the time", utimensat(AT_FDCWD, kept, NULL, 0));
    report("rename", rename(kept, in(folder, "moved")));
    report("remove", unlink(in(folder, "spare")));
    report("change the recording's mode", fchmod(RECORDING, 0666));
    report("reopen the recording", open("/proc/self/fd/3", O_WRONLY));
    report("seek in the output", lseek(STDOUT_FILENO, 0, SEEK_CUR));
    report("stop appending", fcntl(STDOUT_FILENO, F_SETFL, 0));
    int client = socket(AF_INET, SOCK_STREAM, 0);
    report("make a socket", client);
    report("connect", connect(client, (struct sockaddr *)&address, sizeof address));
    report("connect by sending", sendto(client, "", 0, MSG_FASTOPEN, (struct sockaddr *)&address, sizeof address));
    report("make datagram sockets", socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    report("run a program", start_program(0));
    report("run a program as the engine was", start_program(1));
    report("signal", kill(other, 0));
    report("signal a thread", syscall(SYS_tgkill, other, other, 0));
    report("signal through a descriptor", fcntl(STDIN_FILENO, F_SETOWN, other));
    report("trace", ptrace(PTRACE_SEIZE, other, 0, 0));
    report("use a terminal", ioctl(STDIN_FILENO, TCGETS, &terminal));
    report("leave the group", setsid());
    report("outlive the parent", prctl(PR_SET_PDEATHSIG, 0));
    report("set a limit", setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    report("make a namespace", unshare(CLONE_NEWUTS));
    return 0;
}

static void *identity(void *argument) { return argument; }

#define NEED(condition) if (!(condition)) return printf("%s fails: %m\n", #condition), 1

// Does what a VM does.
static int work(void) {
    pthread_t thread;
    int ends[2], status;
    NEED(pthread_create(&thread, NULL, identity, NULL) == 0 && pthread_join(thread, NULL) == 0);
    if (fork() == 0) _exit(7);
    NEED(wait(&status) > 0 && WEXITSTATUS(status) == 7);
    NEED(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
    NEED(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 && send(ends[0], "x", 1, 0) == 1);
    struct epoll_event event = {EPOLLIN, {0}};
    int poller = epoll_create1(0);
    NEED(epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(1, 0), &event) == 0 && epoll_wait(poller, &event, 1, -1) == 1);
    char *data = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *code = mremap(data, 0, 4096, MREMAP_MAYMOVE);
    NEED(code != MAP_FAILED && mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    *data = (char)0xC3;
    ((void (*)(void))code)();
    NEED(open("/proc/self/maps", O_RDONLY) >= 0);
    puts("all works");
    raise(SIGTERM);
    return 1;
}

// Leaves a child that never ends by itself.
static int linger(int waits) {
    pid_t child = fork();
    if (child != 0) printf("%d\n", child);
    while (child == 0 || waits) pause();
    return 0;
}

// Runs a command as if the kernel had no seccomp.
static int without_seccomp(char **command) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    NEED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    NEED(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    return execv(command[0], command);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    char **own = arguments;
    while (own < arguments + count && strcmp(*own++, "--") != 0) {}
    const char *task = *own ? *own++ : "";
    if (!strcmp(task, "trespass")) return trespass(own[0], atoi(own[1]), atoi(own[2]));
    if (!strcmp(task, "snoop")) return report("read", open(own[0], O_RDONLY)), 0;
    if (!strcmp(task, "has-landlock")) return printf("%d", syscall(SYS_landlock_create_ruleset, NULL, 0, 1) > 0) < 0;
    if (!strcmp(task, "work")) return work();
    if (!strcmp(task, "leave")) return linger(0);
    if (!strcmp(task, "linger")) return linger(1);
    if (!strcmp(task, "without-seccomp")) return without_seccomp(own);
    return describe(arguments);
}
