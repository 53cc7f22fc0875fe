import java.util.concurrent.locks.ReentrantLock;

/** A virtual thread that has ended, one that waits for a lock, and one that holds it. */
public class Flock {
    static Thread ended;

    static void ready() {}

    public static void main(String[] args) throws Exception {
        ended = Thread.ofVirtual().name("ended").start(() -> {});
        ended.join();
        ReentrantLock lock = new ReentrantLock();
        Thread.ofVirtual().start(() -> {
            lock.lock();
            Thread waiter = Thread.ofVirtual().name("waiter").start(lock::lock);
            while (waiter.getState() != Thread.State.WAITING) {
                Thread.yield();
            }
            ready();
        }).join();
    }
}
