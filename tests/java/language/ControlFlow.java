import static support.Show.*;

import java.util.ArrayList;
import java.util.List;

/** Switches, handlers, the order of class initialisation, dispatch, and the shuffles of the stack. */
public class ControlFlow {
    static final List<String> LOG = new ArrayList<>();

    static int log(String event) {
        LOG.add(event);
        return LOG.size();
    }

    interface Plain { int MARK = log("Plain"); }

    interface Left { int MARK = log("Left"); default String name() { return "left"; } }

    interface Lower extends Left { default String name() { return "lower " + Left.super.name(); } }

    static class Base implements Left {
        static int inherited = log("Base");
        private String secret() { return "base"; }
        String told() { return secret(); }
    }

    static class Derived extends Base implements Plain, Lower {
        static final int CONSTANT = 5;
        static { log("Derived"); }
        String secret() { return "derived"; }
    }

    static class Broken { static int value = 1 / Integer.parseInt("0"); }

    static class Heir extends Broken {}

    static class Egg { static int size = Hen.size + 1; }

    static class Hen { static int size = Egg.size + 10; }

    sealed interface Shape permits Point {}

    record Point(int x, double y, String label) implements Shape {}

    long wide;
    int narrow;
    static long total;

    static int dense(int key) {
        switch (key) {
            case -1: return 10;
            case 0: case 1: return 11;
            case 3: return 12;
            default: return 13;
        }
    }

    static int atTheEnd(int key) {
        return switch (key) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 4;
        };
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case 3 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 4;
        };
    }

    static String handlers(int divisor) {
        int progress = 0;
        String trail = "";
        for (int round = 0; round < 3; round++) {
            try {
                try {
                    progress++;
                    progress = 100 / (divisor - round);
                    if (round == 1) continue;
                } catch (IllegalStateException wrongKind) {
                    trail += "wrong ";
                } finally {
                    trail += progress + " ";
                }
            } catch (ArithmeticException caught) {
                trail += "caught ";
            }
        }
        return trail;
    }

    public static void main(String[] arguments) {
        for (int key : new int[] {Integer.MIN_VALUE, -2, -1, 0, 2, 3, 4, Integer.MAX_VALUE}) {
            show(() -> all(dense(key), atTheEnd(key), sparse(key), handlers(key)));
        }
        show(() -> all(Derived.CONSTANT, new Derived[1].length, Derived.class.getName(), LOG.toString()));
        show(() -> all(Derived.inherited, LOG.toString()));
        show(() -> all(new Derived().name(), new Derived().told(), ((Left) new Base()).name(), LOG));
        show(() -> Broken.value);
        show(() -> Broken.value);
        show(() -> new Heir());
        show(() -> all(Hen.size, Egg.size));
        show(() -> all(new Point(1, -0.0, null), new Point(1, 2, "a").equals(new Point(1, 2, "a")), new Point(1, 2, "a").hashCode()));
        show(() -> {
            ControlFlow it = new ControlFlow();
            long[] longs = {5};
            byte[] bytes = {127};
            char[] chars = {0};
            return all(it.wide++, it.narrow = 4, longs[0]++, longs[0] <<= 40, bytes[0]++, bytes, (int) --chars[0], total += it.wide);
        });
        show(() -> all(new int[2][0][3], new long[1][2], new String[2][], new boolean[1][1][]));
        for (Object value : all(null, "", new int[0], new int[0][], new String[0], new Derived[0], new Left[0][])) {
            show(() -> all(value instanceof Object[], value instanceof Cloneable, value instanceof Cloneable[],
                    value instanceof Comparable[], value instanceof Left[], value instanceof Object[][], value instanceof int[]));
        }
    }
}
