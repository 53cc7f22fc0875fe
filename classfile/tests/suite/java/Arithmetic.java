/** Prints what every cast, operator and comparison gives for awkward numbers of every type. */
public class Arithmetic {
    static final int[] INTS = {0, 1, -1, 7, -7, 32, 33, 200, 40000, 16777217, Integer.MIN_VALUE, Integer.MAX_VALUE};
    static final long[] LONGS = {0, -1, 5, 65, 1L << 32, (1L << 53) + 1, (1L << 60) + (1L << 36) + 1, Long.MIN_VALUE, Long.MAX_VALUE};
    static final float[] FLOATS = {0f, -0f, 0.1f, -5.5f, 16777216f, 3e9f, Float.MIN_VALUE, Float.MAX_VALUE, Float.NaN, Float.NEGATIVE_INFINITY};
    static final double[] DOUBLES = {0d, -0d, 0.1, -5.5, 0x1p53, -1e19, Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY};

    static final StringBuilder OUT = new StringBuilder();

    static String show(int value) { return "I" + value; }
    static String show(long value) { return "J" + value; }
    static String show(float value) { return "F" + Float.floatToIntBits(value); }
    static String show(double value) { return "D" + Double.doubleToLongBits(value); }

    static void line(Object... words) {
        for (Object word : words) OUT.append(word).append(' ');
        OUT.append('\n');
    }

    public static void main(String[] arguments) {
        for (int a : INTS) {
            line(show(a), "unary", show((byte) a), show((char) a), show((short) a), show((int) a), show((long) a), show((float) a), show((double) a), show(-a));
            for (int b : INTS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), b == 0 ? "zero" : show(a / b), b == 0 ? "zero" : show(a % b),
                    show(a << b), show(a >> b), show(a >>> b), show(a & b), show(a | b), show(a ^ b));
            for (long b : LONGS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), b == 0 ? "zero" : show(a / b), b == 0 ? "zero" : show(a % b),
                    show(a << b), show(a >> b), show(a >>> b), show(a & b), show(a | b), show(a ^ b));
            for (float b : FLOATS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (double b : DOUBLES) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
        }
        for (long a : LONGS) {
            line(show(a), "unary", show((byte) a), show((char) a), show((short) a), show((int) a), show((long) a), show((float) a), show((double) a), show(-a));
            for (int b : INTS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), b == 0 ? "zero" : show(a / b), b == 0 ? "zero" : show(a % b),
                    show(a << b), show(a >> b), show(a >>> b), show(a & b), show(a | b), show(a ^ b));
            for (long b : LONGS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), b == 0 ? "zero" : show(a / b), b == 0 ? "zero" : show(a % b),
                    show(a << b), show(a >> b), show(a >>> b), show(a & b), show(a | b), show(a ^ b));
            for (float b : FLOATS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (double b : DOUBLES) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
        }
        for (float a : FLOATS) {
            line(show(a), "unary", show((byte) a), show((char) a), show((short) a), show((int) a), show((long) a), show((float) a), show((double) a), show(-a));
            for (int b : INTS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (long b : LONGS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (float b : FLOATS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (double b : DOUBLES) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
        }
        for (double a : DOUBLES) {
            line(show(a), "unary", show((byte) a), show((char) a), show((short) a), show((int) a), show((long) a), show((float) a), show((double) a), show(-a));
            for (int b : INTS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (long b : LONGS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (float b : FLOATS) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
            for (double b : DOUBLES) line(show(a), show(b), a == b, a != b, a < b, a >= b, a > b, a <= b, show(a + b), show(a - b), show(a * b), show(a / b), show(a % b));
        }
        System.out.print(OUT);
    }
}
