import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntSupplier;

/** Where compiled code meets the collector, other threads and what cannot happen. */
public class Rarities {
    static final Object NO_HANDLE = new long[] {-1, -1, -1, -1};
    static volatile Object sink;
    static volatile boolean isDone;
    static boolean never;

    int value;

    public static class Plugin implements IntSupplier {
        static final Plugin SELF = new Plugin();
        int answer = 3;

        @Override
        public int getAsInt() {
            return SELF.answer;
        }
    }

    static Rarities same(Rarities it) {
        return it;
    }

    public static void negate(Rarities it) {
        same(it).value = -it.value;
    }

    static int writesLostByCallsFromTheVm() throws Exception {
        Thread litterer = new Thread(() -> {
            while (!isDone) {
                sink = new byte[4000];
            }
        });
        litterer.start();
        Method negate = Rarities.class.getMethod("negate", Rarities.class);
        int lost = 0;
        for (int i = 1; i < 400_000; i++) {
            Rarities it = new Rarities();
            it.value = i;
            negate.invoke(null, it);
            lost += it.value == -i ? 0 : 1;
        }
        isDone = true;
        litterer.join();
        return lost;
    }

    static int one() {
        return 1;
    }

    static int call(Object target, boolean isHandle) throws Throwable {
        return isHandle ? (int) ((MethodHandle) target).invokeExact() : 2;
    }

    static long castThatWouldFail() throws Throwable {
        Object handle = MethodHandles.lookup().findStatic(Rarities.class, "one", MethodType.methodType(int.class));
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            sum += call(handle, true) + call(NO_HANDLE, never);
        }
        return sum;
    }

    static int ask(IntSupplier supplier) {
        return supplier.getAsInt();
    }

    static WeakReference<Object> usePlugin() throws Exception {
        URL[] path = {Rarities.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            IntSupplier plugin = (IntSupplier) loader.loadClass("Rarities$Plugin").getConstructor().newInstance();
            for (int i = 0; i < 100_000; i++) {
                ask(plugin);
            }
            return new WeakReference<>(loader);
        }
    }

    synchronized void add(int depth) {
        if (depth > 0) {
            add(depth - 1);
        }
        synchronized (NO_HANDLE) {
            value++;
        }
    }

    static int contendedCount() throws InterruptedException {
        Rarities counter = new Rarities();
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int turn = 0; turn < 60_000; turn++) {
                    counter.add(turn % 1000 == 0 ? 40 : turn % 2);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return counter.value;
    }

    /** The size of the last array in bytes is just below 2^64. */
    static int rowsUntilRefused() {
        int[] rows = {2, 1_073_758_209}, columns = {3, 2_147_450_876};
        int made = 0;
        try {
            for (int i = 0; ; i++) {
                made += new long[rows[i / 1000]][columns[i / 1000]].length;
            }
        } catch (OutOfMemoryError expected) {
            return made;
        }
    }

    public static void main(String[] arguments) throws Throwable {
        System.out.println(writesLostByCallsFromTheVm());
        System.out.println(castThatWouldFail());
        System.out.println(contendedCount());
        WeakReference<Object> loader = usePlugin();
        System.gc();
        System.out.println("unloaded " + loader.refersTo(null));
        System.out.println(rowsUntilRefused() + " rows");
    }
}
