import java.lang.reflect.Array;
import java.util.concurrent.locks.LockSupport;

/** Gives profiler.c something to measure. The argument names the method to run. */
public class Profiled {
    static final int CLASS_FILE_LOAD_HOOK = 54, FRAME_POP = 61, COMPILED_METHOD_LOAD = 68;
    static final int OBJECT_FREE = 83, VM_OBJECT_ALLOC = 84, SAMPLED_OBJECT_ALLOC = 86;

    static native void listen(int event, boolean on);
    static native long takeCount();
    static native boolean isReplayed();
    static native int setInterval(int bytes);
    static native void tag(Object object);
    static native void hold(boolean on);
    static native boolean stateFitsStack(Thread thread);
    static native long retransform(Class<?> type);
    static native int notifyPop();

    static class Thing implements Cloneable {
        Object copy() throws Exception { return clone(); }
    }

    static volatile Object sink;

    static int hotLoop() {
        int total = 0;
        for (int i = 0; i < 100_000; i++) total = total * 31 + i;
        return total;
    }

    static void compiled() {
        listen(COMPILED_METHOD_LOAD, true);
        while (takeCount() == 0) sink = hotLoop();
        System.out.println("replayed " + isReplayed());
    }

    /** Allocates 512 small arrays and a large one, which are 64 KB either way. */
    static void churn() {
        for (int i = 0; i < 512; i++) sink = new long[14];
        sink = new long[8190];
    }

    static boolean isNear(long found, double expected) { return Math.abs(found / expected - 1) < 0.2; }

    static void sampled() {
        final int interval = 64 << 10, rounds = 3000;
        System.out.println(setInterval(-1) + " " + setInterval(interval));
        listen(SAMPLED_OBJECT_ALLOC, true);
        for (int i = 0; i < rounds; i++) churn();
        long count = takeCount();
        System.out.println(isNear(count % 1000000, rounds) + " " + isNear(count / 1000000, rounds * (1 - 1 / Math.E)));
        listen(SAMPLED_OBJECT_ALLOC, false);
        for (int i = 0; i < 100; i++) churn();
        System.out.println(takeCount());
    }

    static void makeThings() {
        for (int i = 0; i < 2_000_000; i++) sink = new Thing();
    }

    /** Each thing takes at least 8 bytes, which makes 244 samples. */
    static void sampledLate() {
        makeThings();
        setInterval(64 << 10);
        listen(SAMPLED_OBJECT_ALLOC, true);
        makeThings();
        System.out.println(takeCount() > 150);
    }

    static void direct() throws Exception {
        var constructor = Thing.class.getDeclaredConstructor();
        listen(VM_OBJECT_ALLOC, true);
        Thing thing = new Thing();
        sink = new Thing[1];
        System.out.println("bytecodes " + takeCount());
        sink = thing.copy();
        sink = Array.newInstance(Thing.class, 1);
        sink = Array.newInstance(Thing.class, 1, 1);
        sink = constructor.newInstance();
        System.out.println("others " + takeCount());
    }

    static void freed() throws Exception {
        listen(OBJECT_FREE, true);
        for (int i = 0; i < 100; i++) tag(new Object());
        Thread collector = new Thread(System::gc);
        hold(true);
        collector.start();
        collector.join();
        hold(false);
        for (long count = 0; count < 100; count += takeCount()) Thread.yield();
        System.out.println("all freed");
    }

    static void stacks() {
        Thread restless = new Thread(() -> {
            while (true) {
                for (int i = 0; i < 1000; i++) sink = null;
                LockSupport.parkNanos(10_000);
            }
        });
        restless.setDaemon(true);
        restless.start();
        int misfits = 0;
        for (int i = 0; i < 2000; i++) {
            if (!stateFitsStack(restless)) misfits++;
        }
        System.out.println(misfits + " misfits");
    }

    static void retransformed() throws Exception {
        listen(CLASS_FILE_LOAD_HOOK, true);
        Runnable work = () -> {
            for (int i = 0; i < 50; i++) retransform(Thing.class);
        };
        Thread other = new Thread(work);
        other.start();
        work.run();
        other.join();
        System.out.println(retransform(Thing.class) + " overlaps in " + takeCount());
    }

    static int notifyTwice() { return notifyPop() + notifyPop(); }

    static void popped() {
        listen(FRAME_POP, true);
        int errors = notifyTwice() + notifyTwice();
        System.out.println(takeCount() + " pops\nerrors " + errors);
    }

    public static void main(String[] args) throws Exception {
        Profiled.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
