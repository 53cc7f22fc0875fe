/** Counted loops at the edges of their ranges, which run without checks for as long as those are sure to pass. */
public class Strips {
    interface Loop {
        long run(int[] array, int from, int to, int step, int offset);
    }

    static final int MAX = Integer.MAX_VALUE;
    static final int MIN = Integer.MIN_VALUE;
    static final int LENGTH = 9000;
    static final int[] STARTS = {0, 1, -2, -LENGTH, LENGTH - 3, MAX - 2, MIN};
    static final int[] ENDS = {0, 40, LENGTH, LENGTH + 1, MAX, -1};
    static final int[] STEPS = {1, 7, -1, MAX, MIN};
    static final int[] OFFSETS = {0, 2, -1, LENGTH, MAX, MIN, MIN + 3};
    static int reached;

    static long plus(int[] array, int i, int to, int step, int offset) {
        long sum = 0;
        for (; i < to; i += step) sum = sum * 3 + array[(reached = i) + offset];
        return sum + i;
    }

    static long minus(int[] array, int i, int to, int step, int offset) {
        long sum = 0;
        for (; to >= i; i++) sum = sum * 3 + array[(reached = i) - offset + 1] + array[i - offset];
        return sum + i;
    }

    static long guarded(int[] array, int i, int to, int step, int offset) {
        long sum = 0;
        for (; i + offset > -1 && i >= to - LENGTH; i += 2) {
            if (i % 3 == 0) sum += array[i + step];
            sum = sum * 3 + array[reached = i + offset];
        }
        return sum + i;
    }

    static void spin(int[] array, int step) {
        for (int i = 0; i < array.length; i += step) array[i]++;
    }

    /** A loop whose counter stands still never ends, and must still stop for a collection. */
    static void collectBesideEndlessLoop(int[] array) {
        for (int round = 0; round < 10; round++) spin(array, 1);
        Thread spinner = new Thread(() -> spin(array, 0));
        spinner.setDaemon(true);
        int before = array[0];
        spinner.start();
        do System.gc(); while (Math.abs(array[0] - before) < 100_000);
    }

    public static void main(String[] arguments) {
        int[] array = new int[LENGTH];
        java.util.Arrays.setAll(array, i -> i * i);
        for (Loop loop : new Loop[] {Strips::plus, Strips::minus, Strips::guarded}) {
            long digest = 0;
            for (int from : STARTS) for (int to : ENDS) for (int step : STEPS) for (int offset : OFFSETS) {
                try {
                    digest = digest * 31 + loop.run(array, from, to, step, offset);
                } catch (ArrayIndexOutOfBoundsException e) {
                    digest = digest * 37 + reached;
                }
            }
            System.out.println(digest);
        }
        if (arguments.length > 0) collectBesideEndlessLoop(array);
    }
}
