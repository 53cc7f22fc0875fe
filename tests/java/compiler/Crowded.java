import java.util.function.IntUnaryOperator;

/** Calls through an interface, with too many receivers to inline, from a frame with many locals. */
public class Crowded {
    static final IntUnaryOperator[] OPERATORS = {
        x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4, x -> x + 5, x -> x + 6,
        x -> x * 2, x -> x * 3, x -> x * 4, x -> x * 5, x -> x * 6, x -> x * 7,
    };

    static int apply(IntUnaryOperator operator, int x) {
        if (operator == null) {
            return 0;
        }
        int a0 = x + 0, a1 = x + 1, a2 = x + 2, a3 = x + 3, a4 = x + 4, a5 = x + 5, a6 = x + 6, a7 = x + 7;
        int b0 = x + 8, b1 = x + 9, b2 = x + 10, b3 = x + 11, b4 = x + 12, b5 = x + 13, b6 = x + 14, b7 = x + 15;
        int c0 = x + 16, c1 = x + 17, c2 = x + 18, c3 = x + 19, c4 = x + 20, c5 = x + 21, c6 = x + 22, c7 = x + 23;
        int d0 = x + 24, d1 = x + 25, d2 = x + 26, d3 = x + 27, d4 = x + 28, d5 = x + 29, d6 = x + 30, d7 = x + 31;
        int e0 = x + 32, e1 = x + 33, e2 = x + 34, e3 = x + 35, e4 = x + 36, e5 = x + 37, e6 = x + 38, e7 = x + 39;
        return operator.applyAsInt(x)
                + a0 + a1 + a2 + a3 + a4 + a5 + a6 + a7
                + b0 + b1 + b2 + b3 + b4 + b5 + b6 + b7
                + c0 + c1 + c2 + c3 + c4 + c5 + c6 + c7
                + d0 + d1 + d2 + d3 + d4 + d5 + d6 + d7
                + e0 + e1 + e2 + e3 + e4 + e5 + e6 + e7;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            sum += apply(OPERATORS[i % OPERATORS.length], i);
        }
        System.out.println(sum);
    }
}
