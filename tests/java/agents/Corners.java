import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.locks.LockSupport;

/** Drives corners.c. Its argument names one of its methods. */
public class Corners extends ClassLoader {
    static int calls;

    static native void misuse(Object text, Object throwable, Object module);
    static native void remember(Class<?> guest);
    static native void useRemembered();
    static native void watchTarget();
    static native int walk();
    static native int constantIndex();
    static native void tag(Object object);
    static native void resumeTwice(Thread thread);
    static native int redefine(Class<?> type, byte[] file);

    static class Guest {
        static int visits;

        static void visit() {}
    }

    static class Gauge {
        static native int read();
    }

    /** What `Gauge` is redefined as. The names are equally long. */
    static class Dummy {
        static int read() {
            return 2;
        }
    }

    static void target() {
        calls++;
    }

    static byte[] file(String nested) throws Exception {
        return Corners.class.getResourceAsStream("Corners$" + nested + ".class").readAllBytes();
    }

    static void kinds() {
        misuse("text", new Error(), Object.class.getModule());
        System.out.println("done");
    }

    static WeakReference<Object> loadGuest() throws Exception {
        byte[] file = file("Guest");
        Class<?> guest = new Corners().defineClass(null, file, 0, file.length);
        remember(guest);
        return new WeakReference<>(guest);
    }

    static void unloaded() throws Exception {
        WeakReference<Object> guest = loadGuest();
        System.gc();
        useRemembered();
        System.out.println(guest.get());
    }

    static void colocated() {
        watchTarget();
        target();
    }

    static void walks() {
        ManagementFactory.getThreadMXBean().dumpAllThreads(false, false);
        System.gc();
        WeakReference<Object> weak = new WeakReference<>(new Object());
        tag(weak.get());
        tag(new Object());
        int tagged = walk();
        ManagementFactory.getThreadMXBean().dumpAllThreads(true, true);
        System.out.println(tagged + " " + (weak.get() != null));
    }

    static void constants() {
        tag("only a constant");
        System.out.println(constantIndex());
    }

    static void suspended() throws Exception {
        Thread other = new Thread(() -> { while (!Thread.interrupted()) LockSupport.park(); });
        other.start();
        Thread.class.getMethod("suspend").invoke(other);
        resumeTwice(other);
        other.interrupt();
        other.join();
    }

    static int readOften() {
        int sum = 0;
        for (int turn = 0; turn < 100_000; turn++) sum += Gauge.read();
        return sum;
    }

    static void natives() throws Exception {
        String dummy = new String(file("Dummy"), StandardCharsets.ISO_8859_1);
        byte[] withBody = dummy.replace("Dummy", "Gauge").getBytes(StandardCharsets.ISO_8859_1);
        System.out.println(readOften());
        for (byte[] file : new byte[][] {withBody, file("Gauge")}) {
            int error = redefine(Gauge.class, file);
            boolean isNative = Modifier.isNative(Gauge.class.getDeclaredMethod("read").getModifiers());
            System.out.println(error + " " + readOften() + " " + isNative);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Corners.class.getDeclaredMethod(arguments[0]).invoke(null);
    }
}
