import static support.Show.*;

/** Every arithmetic, comparison and conversion instruction, on every pair of awkward values. */
public class Arithmetic {
    static final int[] INTS = {0, 1, -1, 2, 31, 32, 33, -129, 65535, 16777217, Integer.MIN_VALUE, Integer.MAX_VALUE};
    static final long[] LONGS = {0, 1, -1, 63, 64, 1L << 32, (1L << 53) + 1, Long.MIN_VALUE, Long.MAX_VALUE};
    static final double[] DOUBLES = {
        0.0, -0.0, 0.1, -1.5, 2.5, 3e9, -3e9, 1e19, -1e19, 1e-46, Float.MIN_VALUE, Float.MAX_VALUE,
        Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY,
    };

    public static void main(String[] arguments) {
        for (int a : INTS) {
            show(() -> all(-a, ~a, (byte) a, (int) (char) a, (short) a, (long) a, (float) a, (double) a));
            show(() -> all(a < 0, a <= 0, a > 0, a >= 0, a == 0, a != 0, increments(a)));
            show(() -> all(a + 7, 7 - a, a * -3, a / -1, a % -1, a / 8, a % 8, a << 33, a >> -1, a >>> 32, 5 < a));
            show(() -> all(7 / a, 7 % a));
            show(() -> a / 0);
            for (int b : INTS) {
                show(() -> all(a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b));
                show(() -> all(a < b, a <= b, a > b, a >= b, a == b, a != b));
                show(() -> all(a / b, a % b));
            }
        }
        for (long a : LONGS) {
            show(() -> all(-a, ~a, (int) a, (float) a, (double) a, a + 1, 1 - a, a / -1, a % -1, a << 65, a >>> 64));
            for (long b : LONGS) {
                show(() -> all(a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b));
                show(() -> all(a < b, a <= b, a > b, a >= b, a == b, a != b));
                show(() -> all(a / b, a % b));
            }
        }
        for (double a : DOUBLES) {
            float x = (float) a;
            show(() -> all(-a, (int) a, (long) a, x, -x, (int) x, (long) x, (double) x, (byte) a));
            show(() -> all(Math.sqrt(a), Math.abs(a), Math.floor(a), Math.ceil(a), Math.rint(a), Math.round(a)));
            for (double b : DOUBLES) {
                float y = (float) b;
                show(() -> all(a + b, a - b, a * b, a / b, a % b, x + y, x - y, x * y, x / y, x % y));
                show(() -> all(a < b, a <= b, a > b, a >= b, a == b, a != b, !(a < b), !(a >= b)));
                show(() -> all(x < y, x <= y, x > y, x >= y, x == y, x != y, Math.min(a, b), Math.max(x, y)));
            }
        }
    }

    /** Each operand is read before the write to its variable that follows it. */
    static Object[] increments(int start) {
        int i = start;
        long wide = start;
        int sum = i + i++ + i + (i += 1000) + i-- * --i + (i = 3) + i;
        long wideSum = wide + wide++ + (wide = wide * 2) + wide;
        int chosen = i + (start > 0 ? i++ : (i = -4)) + i;
        i = i++;
        i += -40000;
        return all(sum, wideSum, chosen, i);
    }
}
