import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

/** Runs 300,000 short virtual threads, each of which yields once. It uses reflection so that JDK 17 compiles it. */
public final class Errands {
    public static void main(String[] arguments) throws Exception {
        var threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        var done = new CountDownLatch(300_000);
        var sum = new LongAdder();
        for (long left = done.getCount(); left > 0; left--) {
            long number = left;
            threads.execute(() -> {
                Thread.yield();
                sum.add(number);
                done.countDown();
            });
        }
        done.await();
        System.out.println(sum);
    }
}
