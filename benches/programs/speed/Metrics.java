import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** A thread-safe registry of metrics. One thread uses it, so that the scheduler is not timed. */
public class Metrics {
    private final Map<String, AtomicLong> totals = new ConcurrentHashMap<>();
    private final Queue<String> outliers = new ConcurrentLinkedQueue<>();
    private final AtomicInteger highest = new AtomicInteger();
    private final ReentrantLock lock = new ReentrantLock();
    private final int[] histogram = new int[16];

    void record(String name, int value) {
        totals.computeIfAbsent(name, absent -> new AtomicLong()).addAndGet(value);
        highest.accumulateAndGet(value, Math::max);
        if (value > 900) {
            outliers.add(name);
        }
        lock.lock();
        try {
            histogram[value / 64]++;
        } finally {
            lock.unlock();
        }
    }

    long drain() {
        long checksum = highest.get() + histogram[3];
        for (String name = outliers.poll(); name != null; name = outliers.poll()) {
            checksum = checksum * 31 + totals.get(name).get();
        }
        return checksum;
    }

    public static void main(String[] args) {
        String[] names = new String[200];
        for (int i = 0; i < names.length; i++) {
            names[i] = "requests.route" + i;
        }
        Harness.run(() -> {
            Metrics metrics = new Metrics();
            for (int i = 0; i < 10_000; i++) {
                metrics.record(names[i * 17 % names.length], i * 7919 % 1009);
            }
            return metrics.drain();
        });
    }
}
