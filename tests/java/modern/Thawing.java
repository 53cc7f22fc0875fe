import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Hot frames of every sort that unmount and go on elsewhere: in loops, locks, handlers and recursions. */
public class Thawing {
    static synchronized long shared(long value) {
        return value * 31 + 7;
    }

    static double leaf(int turn, String kept) {
        if (turn % 7 == 0) Thread.yield();
        if (turn % 11 == 0) throw new IllegalStateException(kept);
        return turn / 4.0 + kept.length();
    }

    static byte narrow(int turn, int depth, Object lock) {
        if (depth > 0) return (byte) (narrow(turn, depth - 1, lock) + depth);
        synchronized (lock) {
            return (byte) leaf(turn, "n" + turn);
        }
    }

    static int overflow(int depth) {
        if (depth == 500) Thread.yield();
        return overflow(depth + 1) + 1;
    }

    static long work(int seed) {
        long total = seed;
        Object lock = new Object();
        for (int turn = 0; turn < 3000; turn++) {
            try {
                total = shared(total) + narrow(turn + seed, turn % 5, lock);
            } catch (IllegalStateException e) {
                total += e.getMessage().hashCode() + (Thread.holdsLock(lock) ? 1 : 0);
            }
        }
        try {
            return overflow(1);
        } catch (StackOverflowError e) {
            return total;
        }
    }

    public static void main(String[] arguments) throws Exception {
        List<Callable<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            int seed = i;
            tasks.add(() -> work(seed));
        }
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Long> result : executor.invokeAll(tasks)) System.out.println(result.get());
        }
    }
}
