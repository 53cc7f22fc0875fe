import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.concurrent.Semaphore;
import javax.management.NotificationEmitter;

/** Passes the heap's usage threshold with one array, and waits to be told with no collection to come. */
public class Alarm {
    static byte[] kept;

    public static void main(String[] arguments) throws Exception {
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(each -> each.getType() == MemoryType.HEAP && each.isUsageThresholdSupported())
                .findFirst().orElseThrow();
        Semaphore told = new Semaphore(0);
        var emitter = (NotificationEmitter) ManagementFactory.getMemoryMXBean();
        emitter.addNotificationListener((notification, unused) -> told.release(), null, null);
        pool.setUsageThreshold(40 << 20);
        kept = new byte[50 << 20];
        told.acquire();
        System.out.println(pool.isUsageThresholdExceeded() + " " + pool.getUsageThresholdCount());
    }
}
