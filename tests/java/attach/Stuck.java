import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Deadlocks two threads, with a third behind them, and prints its process id. */
public class Stuck {
    static final ReentrantLock LOCK = new ReentrantLock();
    static final CountDownLatch BOTH_HOLD = new CountDownLatch(2);

    public static void main(String[] arguments) throws Exception {
        System.setProperty("a key", " caf\u00e9=\\\n");
        // These keys have one hash, so the map keeps them in a tree.
        for (int i = 0; i < 16; i++) {
            String bits = Integer.toBinaryString(16 + i);
            System.setProperty(bits.replace("0", "Aa").replace("1", "BB"), "collides");
        }
        Thread left = start("left", () -> {
            synchronized (Stuck.class) {
                meet();
                LOCK.lock();
            }
        });
        Thread right = start("right", () -> {
            LOCK.lock();
            meet();
            enter();
        });
        BOTH_HOLD.await();
        Thread bystander = start("bystander", Stuck::enter);
        while (!LOCK.hasQueuedThread(left) || left.getState() != Thread.State.WAITING
                || right.getState() != Thread.State.BLOCKED
                || bystander.getState() != Thread.State.BLOCKED) {
            Thread.yield();
        }
        System.out.println(ProcessHandle.current().pid());
        while (true) {
            Thread.sleep(20); // tick
        }
    }

    static synchronized void enter() {}

    static void meet() {
        BOTH_HOLD.countDown();
        while (BOTH_HOLD.getCount() > 0) {
            Thread.yield();
        }
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.start();
        return thread;
    }
}
