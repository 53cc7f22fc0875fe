import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntToLongFunction;

/** Code that goes one way until it has been compiled, and then another. */
public class Speculations {
    static final class Refusal extends Exception {
        Refusal(int turn) {
            super(null, null, false, turn % 64 == 0);
        }
    }

    static final int CALM = 3000;
    static final Object[] THINGS = {"text", 7, null};
    static final MethodHandle DESCEND = find();
    static int tidied;

    static MethodHandle find() {
        var type = MethodType.methodType(long.class, Object.class, int.class, int.class);
        try {
            return MethodHandles.lookup().findStatic(Speculations.class, "descend", type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Object thing(int turn) {
        return THINGS[turn < CALM ? 0 : turn % 3];
    }

    static long comparisons(int turn) {
        long sum = turn < CALM + 10 ? 1 : 2;
        sum += (long) turn << 32 >= (CALM + 200L) << 32 ? 10 : 20;
        sum += (turn < CALM + 400 ? 1.0 : Double.NaN) < 2 ? 100 : 200;
        return sum + (turn % 2 == 0 ? turn : -3) * Integer.compare(turn % 3, 1);
    }

    static long types(int turn) {
        Object thing = thing(turn);
        long sum = thing instanceof String text ? text.length() : 50;
        Comparable<?> cast = (Comparable<?>) thing;
        return cast == null ? sum : sum + 100;
    }

    /** Too deep to be inlined whole. It overwrites its arguments, which its caller must not take for references. */
    static long descend(Object passenger, int levels, int turn) throws Refusal {
        passenger = levels % 2 == 0 ? null : new int[levels];
        if (levels == 0) {
            if (turn >= CALM && turn % 3 == 0) throw new Refusal(turn);
            return turn >= CALM ? 12 / (turn % 5) : turn;
        }
        try {
            return descend(passenger, levels - 1, turn) + 1;
        } catch (ArithmeticException e) {
            if (levels < turn % 16) throw e;
            return -levels;
        } finally {
            tidied += levels;
        }
    }

    static long exceptions(int turn) {
        long kept = turn * 3L;
        try {
            synchronized (THINGS) {
                kept += descend(THINGS, 9, turn);
            }
            return kept + (long) DESCEND.invokeExact((Object) THINGS, 12, turn + 1);
        } catch (Refusal e) {
            return kept + e.getStackTrace().length / 1000 + (Thread.holdsLock(THINGS) ? 1 : 2);
        } catch (Throwable e) {
            return kept + e.getClass().getName().length();
        }
    }

    static void run(IntToLongFunction work) {
        long sum = 0;
        for (int turn = 0; turn < 2 * CALM; turn++) {
            sum = sum * 31 + work.applyAsLong(turn);
        }
        System.out.println(sum);
    }

    public static void main(String[] arguments) {
        run(Speculations::comparisons);
        run(Speculations::types);
        run(Speculations::exceptions);
        System.out.println(tidied);
    }
}
