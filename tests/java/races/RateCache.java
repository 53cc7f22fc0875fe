import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.IntSupplier;

/**
 * Deadlock: a reader checks again for a stale rate while it holds the read lock. If the rate has just expired, it asks
 * for the write lock, and a read lock cannot be upgraded.
 */
public class RateCache {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private volatile boolean stale;
    private int rate = 3;

    int freshRate() {
        if (stale) {
            lock.writeLock().lock();
            try {
                stale = false;
                rate = 4;
            } finally {
                lock.writeLock().unlock();
            }
        }
        return rate;
    }

    int buggyConvert(int amount) {
        freshRate();
        lock.readLock().lock();
        try {
            return amount * freshRate();
        } finally {
            lock.readLock().unlock();
        }
    }

    int fixedConvert(int amount) {
        freshRate();
        lock.readLock().lock();
        try {
            return amount * rate;
        } finally {
            lock.readLock().unlock();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        RateCache cache = new RateCache();
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        IntSupplier convert = fixed ? () -> cache.fixedConvert(10) : () -> cache.buggyConvert(10);
        int[] price = new int[1];
        Thread expiry = new Thread(() -> cache.stale = true, "expiry");
        Thread checkout = new Thread(() -> price[0] = convert.getAsInt(), "checkout");
        expiry.start();
        checkout.start();
        expiry.join();
        checkout.join();
        if (price[0] != 30 && price[0] != 40) {
            throw new AssertionError("the price is " + price[0]);
        }
    }
}
