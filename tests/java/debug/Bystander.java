import java.lang.ref.*;
import java.util.concurrent.locks.LockSupport;

/** Sets up what the method of `Observer` that its argument names is to look at. */
public class Bystander {
    static final String ATTRIBUTE = "SourceDebugExtension";
    static final Object LOCK = new int[0];

    static class Rare {}

    static Class<?> type;
    static ClassLoader loader;
    static Thread other;
    static ThreadGroup group;
    static Object strong;
    static Reference<Object> weak, soft;
    static volatile boolean isSeen;
    static int writes;
    int written;

    static void here() {}

    static byte[] large() {
        return new byte[4 << 20];
    }

    static boolean hasWeak() {
        return weak.get() != null;
    }

    static boolean hasSoft() {
        return soft.get() != null;
    }

    static void write(Bystander target) {
        target.written = 1;
        writes++;
    }

    static void page() {
        writes = 0; // page
        writes++;
        writes++;
        writes++;
        writes++;
    }

    /** Its thread types are resolved here, and so not by the time that `loaders` looks. */
    static class Scenes {
        static void holdLocksOfThreads() {
            synchronized (Thread.class) {
                synchronized (Thread.currentThread().getThreadGroup()) {
                    here();
                }
            }
        }

        /** A wait is interrupted while another thread holds its monitor. */
        static void interruptWait() throws Exception {
            Thread waiter = new Thread(() -> {
                synchronized (LOCK) {
                    try {
                        LOCK.wait();
                    } catch (InterruptedException expected) {
                        // It ends the wait.
                    }
                }
            }, "waiter");
            waiter.start();
            while (waiter.getState() != Thread.State.WAITING) Thread.yield();
            synchronized (LOCK) {
                here();
                waiter.interrupt();
                while (!isSeen) Thread.yield();
            }
            waiter.join();
        }

        static void suspendAnother() throws Exception {
            other = new Thread(() -> { while (true) LockSupport.park(); });
            other.setDaemon(true);
            other.start();
            while (other.getState() != Thread.State.WAITING) Thread.yield();
            Thread.class.getMethod("suspend").invoke(other);
            here();
        }
    }

    static void writeOften() {
        Bystander real = new Bystander();
        for (int turn = 0; turn < 10_000; turn++) {
            try {
                write(turn % 10 == 9 ? null : real);
            } catch (NullPointerException expected) {
                // Nothing was written.
            }
        }
    }

    static void makeRare() {
        new Rare();
        strong = new Rare();
        weak = new WeakReference<>(new Rare());
        soft = new SoftReference<>(new Object());
    }

    public static void main(String[] arguments) throws Exception {
        makeRare();
        switch (arguments[0]) {
            case "redefinition" -> Scenes.holdLocksOfThreads();
            case "waits" -> Scenes.interruptWait();
            case "suspended" -> Scenes.suspendAnother();
            default -> here();
        }
        writeOften();
        page();
    }
}
