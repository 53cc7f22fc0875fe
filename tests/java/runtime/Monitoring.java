import static support.Show.*;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** What metrics libraries and profilers ask of the management beans. */
public class Monitoring {
    static Object kept;

    public static void main(String[] arguments) throws Exception {
        threads();
        flags();
        collections();
        thresholds();
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        show(() -> all(memory.getNonHeapMemoryUsage().getUsed() > 0, memory.getHeapMemoryUsage().getInit()));
        show(() -> ManagementFactory.getCompilationMXBean().getName().isEmpty());
        memory.setVerbose(true);
        boolean wasVerbose = memory.isVerbose();
        memory.setVerbose(false);
        show(() -> all(wasVerbose, memory.isVerbose()));
    }

    static void threads() throws Exception {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId();
        for (int size : new int[] {1000, 100_000, 1_000_000}) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int round = 0; round < 100; round++) kept = new byte[size];
            long each = (threads.getThreadAllocatedBytes(new long[] {id})[0] - before) / 100;
            show(() -> each >= size && each < size * 1.1 + 500);
        }
        show(() -> threads.getThreadAllocatedBytes(Long.MAX_VALUE));
        show(() -> threads.getThreadInfo(id).getWaitedTime());
        threads.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(20);
        show(() -> threads.getThreadInfo(id).getWaitedTime() >= 19);
        synchronized (Monitoring.class) {
            Thread blocked = new Thread(() -> { synchronized (Monitoring.class) { } });
            blocked.start();
            while (threads.getThreadInfo(blocked.getId()).getBlockedTime() < 5) Thread.yield();
        }
    }

    static void flags() {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("UseCompressedOops", "ObjectAlignmentInBytes", "MaxHeapSize", "MaxRAMPercentage")) {
            show(() -> bean.getVMOption(name).getValue());
        }
        show(() -> all(bean.getVMOption("MaxHeapSize").getOrigin(), bean.getVMOption("DisableExplicitGC").getOrigin()));
        show(() -> bean.getDiagnosticOptions() != null);
        attempt(() -> bean.setVMOption("MaxHeapSize", "1"));
    }

    static void collections() throws Exception {
        var explicit = new CompletableFuture<GarbageCollectionNotificationInfo>();
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((notification, handback) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
                if (info.getGcCause().equals("System.gc()")) explicit.complete(info);
            }, null, null);
        }
        System.gc();
        var told = explicit.get();
        show(() -> all(told.getGcAction(), facts(told.getGcInfo())));
        for (var collector : ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class)) {
            if (collector.getName().equals(told.getGcName())) show(() -> facts(collector.getLastGcInfo()));
        }
    }

    static Object[] facts(GcInfo info) {
        return all(info.getId() > 0, info.getDuration() >= 0, info.containsKey("GcThreadCount"),
                info.getMemoryUsageAfterGc().size() == ManagementFactory.getMemoryPoolMXBeans().size());
    }

    static void thresholds() throws Exception {
        BlockingQueue<String> types = new LinkedBlockingQueue<>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
                .addNotificationListener((notification, handback) -> types.add(notification.getType()), null, null);
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(each -> each.getType() == MemoryType.HEAP && each.isUsageThresholdSupported()).findFirst().get();
        pool.setCollectionUsageThreshold(1);
        System.gc();
        show(() -> all(types.take(), pool.isCollectionUsageThresholdExceeded()));
        pool.setCollectionUsageThreshold(0);
        pool.setUsageThreshold(1);
        System.gc();
        while (!types.take().equals(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED)) continue;
        show(pool::getUsageThresholdCount);
    }
}
