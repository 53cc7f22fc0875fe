import java.util.concurrent.CountDownLatch;

/** One thread holds a lock for good, and the main thread spins until a debugger lets it go. */
public class Standoff {
    static final Object LOCK = new Object();
    static final Error REASON = new Error("stopped");
    static volatile boolean released;
    static volatile int spins;

    public static void main(String[] args) throws Exception {
        CountDownLatch held = new CountDownLatch(1);
        Thread holder = new Thread(() -> hold(held), "holder");
        holder.setDaemon(true);
        holder.start();
        held.await();
        while (!released) {
            spins++; // spin
        }
        System.out.println("released");
    }

    static void hold(CountDownLatch held) {
        synchronized (LOCK) {
            held.countDown();
            while (true) {
                java.util.concurrent.locks.LockSupport.park();
            }
        }
    }

    static void enter() {
        synchronized (LOCK) {
            System.out.println("entered");
        }
    }

    static Error reason() {
        Thread.currentThread().setUncaughtExceptionHandler((thread, thrown) -> {
            System.out.println(thrown.getMessage());
            System.exit(0);
        });
        return REASON;
    }

    static int release() {
        released = true;
        return 7;
    }
}
