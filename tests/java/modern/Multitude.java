import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** Many virtual threads that have been deep, and then wait. It prints what each of them costs. */
public class Multitude {
    static final Object LOCK = new Object();
    static boolean isOpen;

    static long status(String... names) throws Exception {
        long bytes = 0;
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            for (String name : names) {
                if (line.startsWith(name)) bytes += Long.parseLong(line.replaceAll("\\D", "")) << 10;
            }
        }
        return bytes;
    }

    static int descend(int left) {
        return left == 0 ? 0 : descend(left - 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        boolean waits = arguments[1].equals("wait");
        CountDownLatch ready = new CountDownLatch(count), go = new CountDownLatch(1), done = new CountDownLatch(count);
        AtomicLong sum = new AtomicLong();
        long before = status("VmRSS", "VmPTE");
        for (int i = 0; i < count; i++) {
            int depth = i % 50 == 0 ? 2000 : 1;
            Thread.startVirtualThread(() -> {
                int reached = descend(depth);
                ready.countDown();
                try {
                    if (waits) {
                        synchronized (LOCK) {
                            while (!isOpen) LOCK.wait();
                        }
                    }
                    go.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                sum.addAndGet(reached);
                done.countDown();
            });
        }
        ready.await();
        long each = (status("VmRSS", "VmPTE") - before) / count;
        int mappings = Files.readAllLines(Path.of("/proc/self/maps")).size();
        synchronized (LOCK) {
            isOpen = true;
            LOCK.notifyAll();
        }
        go.countDown();
        done.await();
        System.out.println(sum + " " + each + " " + mappings);
    }
}
