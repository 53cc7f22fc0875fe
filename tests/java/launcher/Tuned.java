import java.lang.ref.WeakReference;

/** Shows what HotSpot's flags change. */
public class Tuned {
    static int traceLength(int depth) {
        return depth == 0 ? new Throwable().getStackTrace().length : traceLength(depth - 1);
    }

    public static void main(String[] arguments) {
        Runtime runtime = Runtime.getRuntime();
        System.out.println(runtime.availableProcessors() + " " + (runtime.maxMemory() >> 20) + " " + traceLength(1500));
        var weak = new WeakReference<>(new Object());
        System.gc();
        System.out.println(weak.get() == null);
        try {
            weak.clear();
            weak.get().hashCode();
        } catch (NullPointerException expected) {
            System.out.println(expected.getMessage());
        }
        try {
            System.out.println(new long[1 << 28].length);
        } catch (OutOfMemoryError expected) {
            System.out.println(expected);
        }
    }
}
