import java.util.function.LongSupplier;

/**
 * Atomicity violation: a flush reads a meter and resets it in two synchronised calls, and drops what is counted between
 * them. Each worker counts 3,000 requests correctly before it flushes.
 */
public class MeterFlush {
    private static final int REQUESTS = 3_000;

    private long count;

    synchronized void mark() {
        count++;
    }

    synchronized long read() {
        return count;
    }

    synchronized void reset() {
        count = 0;
    }

    long buggyFlush() {
        long pending = read();
        reset();
        return pending;
    }

    synchronized long fixedFlush() {
        long pending = read();
        reset();
        return pending;
    }

    long serve(LongSupplier flush) {
        for (int i = 0; i < REQUESTS; i++) {
            mark();
        }
        return flush.getAsLong();
    }

    public static void main(String[] args) throws InterruptedException {
        MeterFlush meter = new MeterFlush();
        LongSupplier flush = args.length > 0 && args[0].equals("fixed") ? meter::fixedFlush : meter::buggyFlush;
        long[] billed = new long[2];
        Thread first = new Thread(() -> billed[0] = meter.serve(flush), "worker-1");
        first.start();
        Thread second = new Thread(() -> billed[1] = meter.serve(flush), "worker-2");
        second.start();
        first.join();
        second.join();
        long total = billed[0] + billed[1];
        if (total != 2 * REQUESTS) {
            throw new AssertionError("billed " + total + " of " + 2 * REQUESTS + " requests");
        }
    }
}
