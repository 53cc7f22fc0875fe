import java.util.concurrent.CountDownLatch;

/** Two threads deadlock, and then main reaches `stuck`. */
public class Stuck {
    static final Object LEFT = new StringBuilder();
    static final Object RIGHT = new Object();
    static final CountDownLatch HOLDING = new CountDownLatch(2);

    public static void main(String[] args) throws Exception {
        Thread[] threads = {start("one", LEFT, RIGHT), start("two", RIGHT, LEFT)};
        HOLDING.await();
        for (Thread thread : threads) {
            while (thread.getState() != Thread.State.BLOCKED) {
                Thread.yield();
            }
        }
        stuck();
        System.exit(70);
    }

    static Thread start(String name, Object first, Object second) {
        Runnable body = () -> {
            synchronized (first) {
                HOLDING.countDown();
                while (HOLDING.getCount() > 0) {
                    Thread.yield();
                }
                take(second);
            }
        };
        Thread thread = new Thread(body, name);
        thread.start();
        return thread;
    }

    static void take(Object lock) {
        synchronized (lock) {
            lock.notify();
        }
    }

    static void stuck() {}
}
