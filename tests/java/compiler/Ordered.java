import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Pairs of stores to one field. An ordered store must stay, though the next overwrites it. */
public class Ordered {
    static final VarHandle VALUE;
    int value;

    static {
        try {
            VALUE = MethodHandles.lookup().findVarHandle(Ordered.class, "value", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    void released() {
        VALUE.setRelease(this, 1);
        VALUE.setRelease(this, 2);
    }

    void opaque() {
        VALUE.setOpaque(this, 1);
        VALUE.setOpaque(this, 2);
    }

    /** Ends once another thread has seen the first of the two values. */
    static void observe(String name, Ordered shared, Runnable writes) throws Exception {
        shared.value = 2;
        for (int i = 0; i < 1000; i++) writes.run();
        Thread writer = new Thread(() -> {
            while (!Thread.interrupted()) for (int i = 0; i < 10_000; i++) writes.run();
        });
        writer.start();
        for (int seen = 0; seen < 10; ) {
            while ((int) VALUE.getAcquire(shared) != 1) Thread.onSpinWait();
            while ((int) VALUE.getAcquire(shared) != 2) Thread.onSpinWait();
            seen++;
        }
        writer.interrupt();
        writer.join();
        System.out.println(name + " stores were seen");
    }

    public static void main(String[] arguments) throws Exception {
        Ordered shared = new Ordered();
        observe("release", shared, shared::released);
        observe("opaque", shared, shared::opaque);
    }
}
