import java.util.List;
import java.util.function.BooleanSupplier;

/** Gives survey.c something to look at. */
public class Survey {
    interface Marked { int MARK = 1; }

    static class Node<T> implements Marked {
        int weight;
        Node<T> next;
        T payload;

        Node(int weight, Node<T> next, T payload) {
            this.weight = weight;
            this.next = next;
            this.payload = payload;
        }

        synchronized long weigh(long factor) { return weight * factor; }
    }

    static native void remember();
    static native void general();
    static native void madeUp();
    static native void classes(Class<?> node, Class<?> array);
    static native void modules(Class<?> service, Class<?> provider);
    static native void threads(Thread waiter, Object held, Thread unstarted);
    static native void stop(Thread thread, Throwable exception);
    static native void heap(Object first, Object second, String text, int[] array, int hash);
    static native void breakIn(Object method);
    static native void trace(Thread thread, boolean on);
    static native void askForDump();
    static native long seen(int event);

    static native int outer_inner_wrapped();
    static int inner_wrapped() { return outer_inner_wrapped(); }
    static int wrapped() { return inner_wrapped(); }

    static int watched;

    String locals(int i, long j, float f, double d, Object o) { return List.of(i, j, f, d, o == this).toString(); }
    static int anInt() { return 0; }
    static long aLong() { return 0; }
    static float aFloat() { return 0; }
    static double aDouble() { return 0; }
    static Object anObject() { return null; }
    static void nothing() { System.out.println("not skipped"); }
    static int popped(int value) { return value; }
    static int outer() { return 8; }
    static int inner() { return 9; }

    static int tracedDivision(int by) { return 6 / by; }

    static int tracedCaller() {
        try {
            return tracedDivision(watched);
        } catch (ArithmeticException e) {
            return watched = 3;
        }
    }

    static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) Thread.yield();
    }

    static void surveyThreads() throws Exception {
        Object held = new Object(), awaited = new Object();
        Thread waiter = new Thread(() -> {
            synchronized (held) {
                synchronized (awaited) {
                    try {
                        while (true) awaited.wait();
                    } catch (InterruptedException | IllegalStateException e) {
                        System.out.println("stopped");
                    }
                }
            }
        }, "waiter");
        synchronized (held) {
            waiter.start();
            await(() -> waiter.getState() == Thread.State.BLOCKED);
        }
        await(() -> waiter.getState() == Thread.State.WAITING);
        threads(waiter, held, new Thread("agent"));
        stop(waiter, new IllegalStateException());
        waiter.join();
    }

    static void surveyFrames() throws Exception {
        var names = "locals anInt aLong aFloat aDouble anObject nothing popped outer inner";
        for (String name : names.split(" ")) {
            for (var method : Survey.class.getDeclaredMethods()) {
                if (method.getName().equals(name)) breakIn(method);
            }
        }
        System.out.println(new Survey().locals(1, 2, 3, 4, "five"));
        nothing();
        System.out.println(List.of(anInt(), aLong(), aFloat(), aDouble(), anObject(), popped(7), outer()));
        trace(Thread.currentThread(), true);
        tracedCaller();
        trace(Thread.currentThread(), false);
    }

    public static void main(String[] args) throws Exception {
        remember();
        if (List.of(args).contains("made-up")) {
            madeUp();
            return;
        }
        if (List.of(args).contains("dump")) {
            askForDump();
            await(() -> seen(71) > 0);
            return;
        }
        general();
        String text = new String("text");
        var first = new Node<>(11, new Node<>(12, null, null), text);
        classes(Node.class, int[].class);
        modules(Marked.class, Object.class);
        Module base = Object.class.getModule(), own = Survey.class.getModule();
        System.out.println(List.of(base.canRead(own), base.isExported("sun.nio.ch", own),
                base.isOpen("java.util", own), base.canUse(Marked.class)));
        surveyThreads();
        heap(first, first.next, text, new int[] {1, 2, 3}, System.identityHashCode(first));
        surveyFrames();
        System.out.println(System.getProperty("survey") + " " + wrapped());
        try {
            System.out.println(new long[1 << 28].length);
        } catch (OutOfMemoryError e) {
            System.out.println("exhausted");
        }
        for (int event : new int[] {52, 53, 73, 74, 75, 76, 80, 81, 82, 83}) await(() -> seen(event) > 0);
        System.out.println("every counted event came");
    }
}
