import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;

/** Prints what it can see of the collector, and where it runs out of heap and of stack. */
public class Collected {
    record Link(Object next, byte[] payload) {}

    static Object sink;
    static volatile int finalised;
    static int depth;

    static class Finalised {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            finalised++;
        }
    }

    static int dive() {
        depth++;
        return Math.abs(dive()) + 1;
    }

    public static void main(String[] arguments) {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Deque<Reference<Object>> references = new ArrayDeque<>();
        long digest = 0;
        for (int i = 0; i < 30_000; i++) {
            references.add(i % 2 == 0 ? new WeakReference<>(new Object(), queue) : new PhantomReference<>(i, queue));
            if (references.size() > 2000) digest = digest * 3 + (references.remove().refersTo(null) ? 1 : 0);
            if (queue.poll() != null) digest += i;
            if (i % 100 == 0) new Finalised();
            digest += System.identityHashCode(("s" + i % 50).intern());
            sink = new byte[4000];
        }
        System.out.println(digest + " " + finalised + " " + Runtime.getRuntime().freeMemory());

        SoftReference<byte[]> soft = new SoftReference<>(new byte[1 << 20]);
        for (int size : new int[] {0, 200_000}) {
            long count = 0;
            try {
                for (; ; count++) {
                    sink = new Link(sink, size > 0 ? new byte[size] : null);
                }
            } catch (OutOfMemoryError full) {
                sink = null;
                System.out.println(count + " " + soft.refersTo(null));
            }
        }
        for (int round = 0; round < 3; round++) {
            try {
                dive();
            } catch (StackOverflowError full) {
                System.out.println(depth);
            }
        }
    }
}
