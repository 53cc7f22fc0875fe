import static support.Show.*;

import java.lang.management.*;
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

/** The beans of java.lang.management, as far as two JVMs must agree on them. */
public class Management {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final Object MONITOR = new int[0], OTHER = new long[0];
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile boolean isLockHeld, isMonitorHeld;

    static Thread startUntil(Thread.State state, String name, Statement body) {
        Thread thread = new Thread(() -> attempt(body), name);
        thread.setDaemon(true);
        thread.start();
        while (state != null && thread.getState() != state) Thread.yield();
        return thread;
    }

    static Object[] facts(ThreadInfo info) {
        return all(info.getThreadName(), info.getThreadState(), info.getLockName(), info.getLockOwnerName(), info.isDaemon(),
                info.isSuspended(), info.getWaitedTime(), info.getWaitedCount() + info.getBlockedCount() > 0,
                info.getStackTrace().length, info.getLockedSynchronizers(),
                Arrays.stream(info.getLockedMonitors()).map(held -> held + " at " + held.getLockedStackDepth()).toList());
    }

    public static void main(String[] arguments) throws Exception {
        long started = THREADS.getTotalStartedThreadCount();
        Thread waiter = startUntil(Thread.State.WAITING, "waiter", () -> { synchronized (OTHER) { synchronized (MONITOR) { MONITOR.wait(); } } });
        show(THREADS::findDeadlockedThreads);
        Thread one = startUntil(null, "one", () -> {
            LOCK.lock();
            isLockHeld = true;
            while (!isMonitorHeld) Thread.yield();
            synchronized (MONITOR) { }
        });
        Thread two = startUntil(Thread.State.WAITING, "two", () -> {
            while (!isLockHeld) Thread.yield();
            synchronized (MONITOR) { isMonitorHeld = true; LOCK.lock(); }
        });
        Thread bystander = startUntil(Thread.State.BLOCKED, "bystander", () -> { synchronized (OTHER) { } });
        while (THREADS.findDeadlockedThreads() == null) Thread.yield();
        show(() -> sorted(Arrays.stream(THREADS.getThreadInfo(THREADS.findDeadlockedThreads())).map(ThreadInfo::getThreadName).toArray()));
        show(THREADS::findMonitorDeadlockedThreads);
        for (Thread thread : List.of(waiter, one, two, bystander)) {
            show(() -> facts(THREADS.getThreadInfo(new long[] {thread.getId()}, true, true)[0]));
            show(() -> facts(THREADS.getThreadInfo(thread.getId(), 1)));
        }
        show(() -> all(THREADS.getThreadInfo(Long.MAX_VALUE), THREADS.getThreadCpuTime(Long.MAX_VALUE)));
        show(() -> Arrays.stream(THREADS.dumpAllThreads(false, false)).anyMatch(info -> info.getThreadName().equals("main")));
        show(() -> all(THREADS.getTotalStartedThreadCount() - started >= 4, THREADS.getPeakThreadCount() > 4,
                THREADS.getThreadCount() - THREADS.getDaemonThreadCount()));
        while (THREADS.getCurrentThreadUserTime() == 0) Thread.onSpinWait();
        show(() -> THREADS.getThreadCpuTime(Thread.currentThread().getId()) > 0);

        long collections = collections();
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        show(() -> all(collections() > collections, heap.getUsed() > 0, heap.getMax() == Runtime.getRuntime().maxMemory()));
        show(() -> ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(pool -> pool.getUsage().getUsed() <= pool.getPeakUsage().getUsed()
                || pool.getType() == MemoryType.NON_HEAP));
        show(() -> ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).getVMOption("Absent"));
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show(() -> all(runtime.getPid() == ProcessHandle.current().pid(), runtime.getUptime() > 0, runtime.getStartTime() <= System.currentTimeMillis()));
        show(() -> ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName("java.lang:type=ClassLoading"), "Verbose"));
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }
}
