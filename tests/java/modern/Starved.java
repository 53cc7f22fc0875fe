import java.util.concurrent.CountDownLatch;

/** With one carrier, a pinned thread waits behind an unmounted one that cannot run until it has gone on. */
public class Starved {
    static final Object LOCK = new Object();
    static final CountDownLatch WAITING = new CountDownLatch(2);
    static boolean isOpen;

    static void await() {
        synchronized (LOCK) {
            WAITING.countDown();
            try {
                while (!isOpen) LOCK.wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    /** A class initialiser pins its thread. */
    static class Pinning {
        static {
            await();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread unmounted = Thread.startVirtualThread(Starved::await);
        while (unmounted.getState() != Thread.State.WAITING) Thread.yield();
        Thread pinned = Thread.startVirtualThread(Pinning::new);
        WAITING.await();
        synchronized (LOCK) {
            isOpen = true;
            LOCK.notifyAll();
        }
        pinned.join();
        unmounted.join();
        System.out.println("both went on");
    }
}
