import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Calls method handles that are no constants: first two, for which the site gets guards, and then others too. */
public class HandleTargets {
    static class Plain {
        int weigh(int by) {
            return by + 1;
        }

        final int halve(int by) {
            return by / 2;
        }
    }

    static class Heavy extends Plain {
        @Override
        int weigh(int by) {
            return 1000 / (by % 1000);
        }
    }

    static int negate(Plain unused, int by) {
        return -by;
    }

    record Whole(int value) {}

    record Real(float value) {}

    static int ofWhole(int unused, Whole whole) {
        return whole.value;
    }

    static int ofReal(int unused, Real real) {
        return (int) (real.value * real.value);
    }

    /** The two handles share a lambda form, so each site gets a guard for a target that its new object does not fit. */
    static long mix(MethodHandle ofWhole, MethodHandle ofReal) throws Throwable {
        long sum = 0;
        for (int turn = 0; turn < 100_000; turn++) {
            sum += (int) ofReal.invokeExact(0, new Real(turn & 7));
            sum += (int) ofWhole.invokeExact(0, new Whole(turn));
        }
        return sum;
    }

    /** The result of the first access is dropped, and the second has none. */
    static void drop(VarHandle element, int[] counts) {
        for (int turn = 0; turn < 100_000; turn++) {
            element.getAndAdd(counts, 0, turn);
            element.setVolatile(counts, 1, turn);
        }
        System.out.println(counts[0] + " " + counts[1]);
    }

    static long run(MethodHandle[] handles, Plain[] receivers, int turns) throws Throwable {
        long digest = 0;
        for (int turn = 0; turn < turns; turn++) {
            try {
                Plain receiver = receivers[turn % receivers.length];
                digest = digest * 31 + (int) handles[turn % handles.length].invokeExact(receiver, turn);
            } catch (ArithmeticException | NullPointerException thrown) {
                digest += thrown.getClass().getName().length();
            }
        }
        return digest;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle weigh = lookup.findVirtual(Plain.class, "weigh", methodType(int.class, int.class));
        MethodHandle halve = lookup.findVirtual(Plain.class, "halve", methodType(int.class, int.class));
        MethodHandle negate = lookup.findStatic(HandleTargets.class, "negate", weigh.type());
        MethodHandle abs = lookup.findStatic(Math.class, "abs", methodType(int.class, int.class));
        MethodHandle[] common = {weigh, halve};
        MethodHandle[] all = {weigh, halve, negate, MethodHandles.filterReturnValue(negate, abs), weigh};
        System.out.println(run(common, new Plain[] {new Plain()}, 300_000));
        Plain[] mixed = {new Plain(), new Heavy(), null};
        System.out.println(run(common, mixed, 20_000));
        System.out.println(run(all, mixed, 20_000));
        drop(MethodHandles.arrayElementVarHandle(int[].class), new int[2]);
        System.out.println(mix(
                lookup.findStatic(HandleTargets.class, "ofWhole", methodType(int.class, int.class, Whole.class)),
                lookup.findStatic(HandleTargets.class, "ofReal", methodType(int.class, int.class, Real.class))));
    }
}
