import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** Parks many virtual threads at once, each with objects in its frames. The argument says how many. */
public class Fibers {
    static final AtomicLong total = new AtomicLong();

    static void hold(int number, CountDownLatch arrived, CountDownLatch released) {
        long[] held = {number};
        arrived.countDown();
        try {
            released.await();
            Thread.sleep(1); // before
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        total.addAndGet(held[0]); // after
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        CountDownLatch arrived = new CountDownLatch(count);
        CountDownLatch released = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        for (int i = 1; i <= count; i++) {
            int number = i;
            threads.add(Thread.ofVirtual().start(() -> hold(number, arrived, released)));
        }
        arrived.await();
        System.gc();
        released.countDown();
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(total);
    }
}
