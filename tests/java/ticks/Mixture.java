import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import sun.misc.Unsafe;

/** Does much that the tiers do differently, on one thread and with no clock. */
public class Mixture {
    static final MethodHandle TWICE;
    static final VarHandle COUNT;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            TWICE = lookup.findStatic(Mixture.class, "twice", MethodType.methodType(int.class, int.class));
            COUNT = lookup.findStaticVarHandle(Mixture.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final int[] REWRITTEN = {1};

    static int count;
    static int depth;

    record Point(int x, String name) {}

    /** Only a report of an exception could load it. */
    static class NeverThrown extends RuntimeException {}

    public static int twice(int n) {
        return 2 * n;
    }

    static long lambdas(int n) {
        return IntStream.range(0, n % 20).mapToObj(i -> new Point(i, "p" + i)).mapToLong(Point::hashCode).sum();
    }

    /** The JDK gives a handle a new lambda form once it has been called often through a variable. */
    static long handles(int n, MethodHandle variable) throws Throwable {
        long sum = (int) TWICE.invokeExact(n) + (int) COUNT.getAndAdd(n);
        return n < 500 ? sum : sum + (int) variable.invokeExact(n);
    }

    static long reflection(int n, Method method) throws Exception {
        Object array = Array.newInstance(String.class, n % 5);
        return (Integer) method.invoke(null, n) + Array.getLength(array) + array.getClass().getModifiers();
    }

    static long strings(int n) {
        String text = "item " + n + (n % 3 == 0 ? "\u20ac" : "e");
        String copy = new String(text.toCharArray());
        int order = text.equals(copy) ? text.compareTo("item 5") : 0;
        return order + copy.hashCode() + text.indexOf("m 1") + text.indexOf('7') + String.format("%x", n).length();
    }

    static long identities(int n) {
        Map<Object, Integer> map = new HashMap<>();
        Object key = new Object();
        map.put(key, n); // key
        map.put(new WeakReference<>(key), n + 1);
        return System.identityHashCode(key) + map.values().iterator().next();
    }

    static synchronized long numbers(int n, ByteBuffer direct, AtomicLong total) {
        int[] ints = new int[100 + n % 7];
        Arrays.fill(ints, n);
        CRC32 checksum = new CRC32();
        checksum.update(n);
        direct.putLong(0, total.addAndGet(BigInteger.valueOf(n).pow(9).bitCount()));
        double real = Math.sin(n) + Math.pow(n, 0.3) + Math.floor(n / 3.0) + Math.max(n, 0.5);
        return Arrays.hashCode(ints) + checksum.getValue() + direct.getLong(0) + Double.doubleToLongBits(real);
    }

    /** A backward jump that the interpreter fuses with a comparison, and a loop with several back edges. */
    static long jumps(int n) {
        long sum = 0;
        do {
            sum += 7;
        } while (sum < n);
        int state = n % 50;
        while (true) {
            switch (state++ % 9) {
                case 0: continue;
                case 3: sum ^= state; continue;
                case 8: return sum;
                default:
            }
        }
    }

    static int refuse(int n) {
        try {
            return 100 / (n % 4);
        } finally {
            count++;
        }
    }

    static long exceptions(int n) {
        try {
            return refuse(n);
        } catch (NeverThrown | ArithmeticException e) {
            return e.getStackTrace().length;
        }
    }

    /** The intrinsic's frames are the first not to fit. */
    static void descend(long n) {
        depth++;
        descend(n + Long.numberOfLeadingZeros(n));
    }

    static long overflow() {
        depth = 0;
        try {
            descend(1);
        } catch (StackOverflowError e) {
            return depth * 100L + e.getStackTrace()[0].getMethodName().length();
        }
        throw new AssertionError();
    }

    static int rewritten() {
        return REWRITTEN[0];
    }

    /** As mocking libraries replace a constant. */
    static void rewrite() throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        Field field = Mixture.class.getDeclaredField("REWRITTEN");
        unsafe.putObject(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), new int[] {2});
    }

    public static void main(String[] arguments) throws Throwable {
        Method method = Mixture.class.getMethod("twice", int.class);
        ByteBuffer direct = ByteBuffer.allocateDirect(8);
        AtomicLong total = new AtomicLong();
        long[] sums = new long[10];
        for (int n = 0; n < 3000; n++) {
            sums[0] += lambdas(n);
            sums[1] += handles(n, TWICE);
            sums[2] += reflection(n, method);
            sums[3] += strings(n);
            sums[4] += identities(n);
            sums[5] += numbers(n, direct, total);
            sums[6] += jumps(n);
            sums[7] += exceptions(n);
            sums[9] += rewritten();
            if (n == 2900) {
                rewrite();
            }
            if (n % 500 == 0) {
                sums[8] += overflow();
            }
        }
        System.out.println(Arrays.toString(sums));
    }
}
