import java.net.InetAddress;
import java.net.Socket;
import java.util.AbstractList;
import java.util.concurrent.CountDownLatch;

/** Has a list that waits for another thread's lock, and never ends. */
public class Stall {
    static int asked;

    static class Gate extends AbstractList<String> {
        @Override
        public String get(int index) {
            return "open";
        }

        @Override
        public int size() {
            asked++;
            synchronized (Stall.class) {
                return 1;
            }
        }
    }

    /** Says on a port that it has begun. */
    static boolean never(int port) throws Exception {
        new Socket(InetAddress.getLoopbackAddress(), port).close();
        Thread.sleep(Long.MAX_VALUE);
        return false;
    }

    /** Holds the lock until this thread waits for it. */
    static void holdLock() throws InterruptedException {
        Thread main = Thread.currentThread();
        CountDownLatch held = new CountDownLatch(1);
        new Thread(() -> {
            synchronized (Stall.class) {
                held.countDown();
                while (asked == 0 || main.getState() != Thread.State.BLOCKED) Thread.yield();
            }
        }).start();
        held.await();
    }

    public static void main(String[] arguments) throws Exception {
        Gate gate = new Gate();
        if (arguments.length > 0) holdLock();
        int stage = 1; // locked
        stage++; // free
        System.out.print("Waiting: ");
        System.out.flush();
        Thread.sleep(Long.MAX_VALUE); // sleep
    }
}
