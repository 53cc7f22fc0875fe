import java.util.List;

/** Ground for a random walk: recursion, exceptions, lambdas and JNI, on as many threads as asked. */
public class Warren {
    public static void main(String[] args) throws Exception {
        System.loadLibrary("warren");
        long[] totals = new long[Integer.parseInt(args[0])];
        Thread[] others = new Thread[totals.length - 1];
        for (int i = 0; i < others.length; i++) {
            int slot = i + 1;
            others[i] = new Thread(() -> totals[slot] = roam());
            others[i].start();
        }
        totals[0] = roam();
        for (Thread other : others) {
            other.join();
        }
        System.out.print("total " + java.util.Arrays.stream(totals).sum());
        System.exit(Integer.parseInt(args[1]));
    }

    static long roam() {
        long total = 0;
        for (int round = 0; round < 2000; round++) {
            total += turn(round);
        }
        return total;
    }

    static int turn(int round) {
        int[] sum = {fibonacci(round % 4)};
        List.of(1, 2).forEach(item -> sum[0] += item);
        try {
            return sum[0] + inC(round % 3 - 1);
        } catch (IllegalArgumentException e) {
            return sum[0];
        }
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    /** Calls {@link #callback}. */
    static native int inC(int n);

    static int callback(int n) {
        if (n < 0) {
            throw new IllegalArgumentException("negative"); // throw
        }
        return fibonacci(n + 2);
    }
}
