import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.concurrent.Semaphore;

/** Many waiting threads, and a count of those that the VM has suspended. */
public class Throng {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final long[] IDS = new long[200];

    static int suspended() {
        return (int) Arrays.stream(THREADS.getThreadInfo(IDS)).filter(each -> each.isSuspended()).count();
    }

    public static void main(String[] arguments) {
        Semaphore started = new Semaphore(0);
        Semaphore done = new Semaphore(0);
        for (int i = 0; i < IDS.length; i++) {
            Thread thread = new Thread(() -> {
                started.release();
                done.acquireUninterruptibly();
            });
            IDS[i] = thread.getId();
            thread.start();
        }
        started.acquireUninterruptibly(IDS.length);
        System.out.println(suspended());
        System.out.println("all wait"); // first
        System.out.println(suspended()); // second
        done.release(IDS.length);
    }
}
