import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Prints what depends on the order in which its threads run. */
public class Racing {
    static long mixed;
    static volatile boolean done;
    static final Map<Integer, Integer> unguarded = new HashMap<>();
    static final StringBuffer order = new StringBuffer();
    static final Object turn = new Object();
    static final BlockingQueue<String> queue = new ArrayBlockingQueue<>(1);
    static final CountDownLatch firstRounds = new CountDownLatch(9);

    static int fibonacci(int n) {
        mixed += n;
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void work(int id) throws InterruptedException {
        for (int round = 0; !done; round++) {
            for (int i = 0; i < 20_000; i++) mixed = mixed * 31 + id;
            mixed ^= fibonacci(12 + id);
            unguarded.put(round % 8, id);
            firstRounds.countDown();
            switch ((int) (mixed >>> 20 & 31)) {
                case 0 -> Thread.yield();
                case 1 -> LockSupport.parkNanos(100_000);
                case 2 -> order.append(queue.offer("" + id, 1, TimeUnit.MILLISECONDS) ? '+' : '-');
                case 3 -> order.append(queue.poll());
                case 4 -> {
                    synchronized (turn) {
                        turn.notify();
                        turn.wait(1);
                        order.append(id);
                    }
                }
                default -> mixed += new Object().hashCode();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int id : new int[] {1, 2, 3}) {
            threads.add(new Thread(() -> {
                try {
                    work(id);
                } catch (InterruptedException interrupted) {
                    order.append('!');
                }
            }));
        }
        threads.forEach(Thread::start);
        // A debugger that stops in these rounds finds `done` unset, and no class half initialised by this thread.
        firstRounds.await();
        for (int look = 0; look < 10; look++) {
            Thread.sleep(15);
            Thread other = threads.get(look % 3);
            StackTraceElement[] stack = other.getStackTrace();
            System.out.println(other.getState() + " " + stack.length + " " + (stack.length > 0 ? stack[0] : ""));
        }
        try {
            Integer.parseInt(order + "?");
        } catch (NumberFormatException expected) {
            threads.get(0).interrupt();
        }
        done = true;
        for (Thread thread : threads) thread.join();
        IntStream.range(0, 32).parallel().forEach(i -> order.append(Thread.currentThread().getName().length()));
        System.out.println(unguarded + " " + order);
        System.out.println("mixed=" + mixed); // end
    }
}
