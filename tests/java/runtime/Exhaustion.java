import static support.Show.*;

import java.lang.ref.SoftReference;
import java.lang.reflect.InvocationTargetException;
import java.util.*;

/** Running out of heap and of stack, and going on afterwards. It needs a small heap. */
public class Exhaustion {
    record Link(Link next, long padding) {}

    static int entered, left;

    static synchronized void recurse() {
        entered++;
        try {
            recurse();
        } finally {
            left++;
        }
    }

    public static void reflect() throws Throwable {
        try {
            Exhaustion.class.getMethod("reflect").invoke(null);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    static Object overflow() {
        try {
            recurse();
            return "returned";
        } catch (StackOverflowError error) {
            return all(error, error.getStackTrace().length, entered == left, Thread.holdsLock(Exhaustion.class));
        }
    }

    static Object fill() {
        Link head = null;
        while (true) head = new Link(head, 0);
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 0; round < 2; round++) {
            show(Exhaustion::fill);
            show(() -> new long[1 << 28]);
            show(() -> new int[1 << 14][1 << 14]);
        }
        // The depth check walks the stack at each handler, so a small stack keeps this quick.
        Thread small = new Thread(null, () -> {
            show(Exhaustion::overflow);
            attempt(Exhaustion::reflect);
            show(Exhaustion::overflow);
        }, "small", 256 << 10);
        small.start();
        small.join();

        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 100; i++) cache.add(new SoftReference<>(new byte[1 << 20]));
        show(() -> cache.get(0).get());
        Runtime runtime = Runtime.getRuntime();
        show(() -> all(runtime.freeMemory() <= runtime.totalMemory(), runtime.totalMemory() <= runtime.maxMemory()));
    }
}
