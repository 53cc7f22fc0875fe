import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads that attach from C, and stacks that go through C again and again. */
public class Crossings {
    static final Set<String> visitors = new ConcurrentSkipListSet<>();
    static final AtomicInteger visits = new AtomicInteger();

    public static void main(String[] args) throws Exception {
        System.loadLibrary("crossings");
        switch (args[0]) {
            case "attach" -> {
                System.out.println("failures " + visitFromThreads(200));
                System.out.println(visitors + " " + visits);
            }
            case "overflow" -> {
                overflow();
                Thread small = new Thread(null, Crossings::overflow, "small", 256 << 10);
                small.start();
                small.join();
            }
            default -> giveUp();
        }
    }

    static void visit(String round) {
        Thread self = Thread.currentThread();
        int depth = new Throwable().getStackTrace().length;
        visitors.add(String.join(" ", self.getName(), self.getThreadGroup().getName(),
            self.isDaemon() ? "daemon" : "user", round, Integer.toString(depth)));
        visits.incrementAndGet();
    }

    static void overflow() {
        for (int round = 0; round < 3; round++) {
            try {
                descend(-1);
            } catch (StackOverflowError e) {
                System.out.println("overflowed, and then came back from " + descend(10));
            }
        }
    }

    static int descend(int left) {
        return left == 0 ? 0 : descendInC(left - 1) + 1;
    }

    /** Each of four threads attaches twice, and calls visit that often. Counts what went wrong. */
    static native int visitFromThreads(int times);

    static native int descendInC(int left);

    static native void giveUp();
}
