import java.lang.management.*;
import java.util.*;
import java.util.concurrent.locks.*;

/** Virtual threads in every state, with every carrier taken. Its argument says who looks at them. */
public class Mounted {
    static final Object HELD = new int[0], OWN = new char[0], AWAITED = new long[0];
    // No array, so that its waiters are not listed: HotSpot 21 leaves out one that has been notified.
    static final Object NOTIFIED = new Object();
    static Thread parked, sleeping, entering, waiting, notified, pinned, spinning, queued;
    static volatile boolean spins;

    interface Body {
        void run() throws Exception;
    }

    static class Pinning {
        static {
            while (!Thread.interrupted()) LockSupport.park();
        }
    }

    static void here() {}

    static Thread start(String name, Thread.State state, Body body) {
        Thread thread = Thread.ofVirtual().name(name).start(() -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
        await(thread, state);
        return thread;
    }

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    static void waitOn(Object lock) throws InterruptedException {
        synchronized (lock) {
            lock.wait();
        }
    }

    static void takeAllStates() {
        parked = start("parked", Thread.State.WAITING, LockSupport::park);
        sleeping = start("sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        entering = start("entering", Thread.State.BLOCKED, () -> {
            synchronized (OWN) {
                waitOn(HELD);
            }
        });
        waiting = start("waiting", Thread.State.WAITING, () -> waitOn(AWAITED));
        pinned = start("pinned", Thread.State.WAITING, Pinning::new);
        notified = start("notified", Thread.State.WAITING, () -> waitOn(NOTIFIED));
        spinning = start("spinning", Thread.State.RUNNABLE, () -> {
            spins = true;
            while (spins) {}
        });
        while (!spins) Thread.yield();
        queued = start("queued", Thread.State.RUNNABLE, () -> {});
    }

    static void describeCarriers() {
        List<String> lines = new ArrayList<>();
        for (ThreadInfo info : ManagementFactory.getThreadMXBean().dumpAllThreads(false, false)) {
            if (info.getThreadName().contains("-worker-")) {
                lines.add(info.getLockOwnerName() + " " + info.getThreadState() + " " + info.getStackTrace()[0].getMethodName());
            }
        }
        lines.stream().sorted().forEach(System.out::println);
    }

    /** Two virtual threads, neither of which needs a carrier for it. */
    static void deadlock() {
        Lock left = new ReentrantLock(), right = new ReentrantLock();
        Thread first = start("first", Thread.State.TIMED_WAITING, () -> {
            left.lock();
            LockSupport.parkNanos(Long.MAX_VALUE);
            right.lock();
        });
        start("second", Thread.State.WAITING, () -> {
            right.lock();
            left.lock();
        });
        LockSupport.unpark(first);
        await(first, Thread.State.WAITING);
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("yielding")) {
            start("yielding", Thread.State.TERMINATED, () -> {
                here();
                Thread.yield();
                here();
            });
            return;
        }
        deadlock();
        synchronized (HELD) {
            takeAllStates();
            synchronized (NOTIFIED) {
                NOTIFIED.notify();
                await(notified, Thread.State.BLOCKED);
                here();
                if (arguments[0].equals("dump")) {
                    System.out.println(ProcessHandle.current().pid());
                    Thread.sleep(Long.MAX_VALUE);
                }
                describeCarriers();
                System.out.println(ManagementFactory.getThreadMXBean().findDeadlockedThreads());
                System.exit(0);
            }
        }
    }
}
