import static support.Show.*;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Monitors, waiting, interrupts and the states of threads. */
@SuppressWarnings({"deprecation", "removal"})
public class Threads {
    static final Object LOCK = new Object();
    static int counter;
    static volatile long spins;

    static Thread start(Statement body) {
        Thread thread = new Thread(() -> attempt(body), "worker");
        thread.start();
        return thread;
    }

    static Thread startUntil(Thread.State state, Statement body) {
        Thread thread = start(body);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    static void interrupt(Thread.State state, Statement body) throws InterruptedException {
        Thread thread = startUntil(state, body);
        StackTraceElement top = thread.getStackTrace()[0];
        show(() -> all(top.getMethodName(), top.isNativeMethod(), Thread.getAllStackTraces().containsKey(thread)));
        thread.interrupt();
        thread.join();
        show(() -> all(thread.getState(), thread.isAlive(), thread.isInterrupted(), thread.getStackTrace()));
    }

    static synchronized void failLocked() {
        throw new IllegalStateException("held " + Thread.holdsLock(Threads.class));
    }

    /** Two threads take turns, so a lost notification hangs them. */
    static Object takeTurns(int parity) throws InterruptedException {
        for (int round = 0; round < 2000; round++) {
            synchronized (LOCK) {
                synchronized (LOCK) {
                    while (counter % 2 != parity) LOCK.wait();
                }
                counter++;
                LOCK.notify();
            }
        }
        return parity;
    }

    static Object contend() {
        for (int i = 0; i < 20000; i++) {
            synchronized (LOCK) {
                counter += new int[i % 200].length >= 0 ? 1 : 0;
            }
        }
        return null;
    }

    /** Later JDKs have lost these methods. */
    static void suspendAndStop() throws Exception {
        Thread spinner = start(() -> { while (true) spins++; });
        while (spins == 0) Thread.yield();
        Thread.class.getMethod("suspend").invoke(spinner);
        Thread.class.getMethod("suspend").invoke(spinner);
        long frozen = spins;
        System.gc();
        show(() -> spins == frozen);
        Thread.class.getMethod("resume").invoke(spinner);
        while (spins == frozen) Thread.yield();
        Thread.class.getMethod("stop").invoke(spinner);
        spinner.join();

        Thread stillborn = new Thread(() -> show(() -> "must not run"));
        Thread.class.getMethod("stop").invoke(stillborn);
        stillborn.start();
        stillborn.join();
    }

    public static void main(String[] arguments) throws Exception {
        Thread main = Thread.currentThread();
        show(() -> all(main, main.getThreadGroup().getParent(), main.isDaemon(), main.getState()));
        attempt(main::start);
        attempt(Threads::failLocked);
        show(() -> Thread.holdsLock(Threads.class));

        interrupt(Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupt(Thread.State.WAITING, () -> { synchronized (LOCK) { LOCK.wait(); } });
        interrupt(Thread.State.WAITING, () -> { while (!Thread.currentThread().isInterrupted()) LockSupport.park(); });
        attempt(() -> { main.interrupt(); Thread.sleep(0); });
        attempt(() -> { synchronized (LOCK) { LOCK.wait(1); } });
        attempt(() -> { LockSupport.unpark(main); LockSupport.park(); LockSupport.parkUntil(1); LockSupport.parkNanos(1000); });

        Thread blocked;
        synchronized (LOCK) {
            blocked = startUntil(Thread.State.BLOCKED, () -> { synchronized (LOCK) { } });
        }
        blocked.join();

        ExecutorService pool = Executors.newFixedThreadPool(4);
        pool.invokeAll(List.<Callable<Object>>of(() -> takeTurns(0), () -> takeTurns(1)));
        pool.invokeAll(Collections.nCopies(4, Threads::contend));
        pool.shutdown();
        show(() -> counter);
        Set<Thread> live = Thread.getAllStackTraces().keySet();
        show(() -> live.stream().map(Thread::getId).distinct().count() == live.size());

        if (Runtime.version().feature() == 17) suspendAndStop();

        Thread failing = new Thread(Threads::failLocked, "failing");
        failing.start();
        failing.join();

        Thread daemon = new Thread(() -> { while (true) LockSupport.park(); });
        daemon.setDaemon(true);
        daemon.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show(() -> "the hook runs last")));
        start(main::join);
    }
}
