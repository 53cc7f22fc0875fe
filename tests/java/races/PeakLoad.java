import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.LongConsumer;

/**
 * Race on a field: a volatile maximum is compared and then stored, so a low reading can overwrite a higher one.
 * The program first runs a simulation of 30 million steps.
 */
public class PeakLoad {
    private volatile long peak;

    void buggyRecord(long load) {
        if (load > peak) {
            peak = load;
        }
    }

    synchronized void fixedRecord(long load) {
        if (load > peak) {
            peak = load;
        }
    }

    /** Counts the requests that a skewed balancer sends to each of two servers. */
    static long[] simulate(int requests) {
        long[] loads = new long[2];
        long seed = 1;
        for (int i = 0; i < requests; i++) {
            seed = seed * 48_271 % Integer.MAX_VALUE;
            loads[Long.signum(seed & 3)]++;
        }
        return loads;
    }

    public static void main(String[] args) {
        long[] loads = simulate(30_000_000);
        PeakLoad gauge = new PeakLoad();
        LongConsumer report = args.length > 0 && args[0].equals("fixed") ? gauge::fixedRecord : gauge::buggyRecord;
        ExecutorService pool = Executors.newFixedThreadPool(2);
        CompletableFuture<Void> first = CompletableFuture.runAsync(() -> report.accept(loads[0]), pool);
        CompletableFuture<Void> second = CompletableFuture.runAsync(() -> report.accept(loads[1]), pool);
        pool.shutdown();
        CompletableFuture.allOf(first, second).join();
        long highest = Math.max(loads[0], loads[1]);
        if (gauge.peak != highest) {
            throw new AssertionError("the peak is " + gauge.peak + ", not " + highest);
        }
    }
}
