import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.IllegalFormatException;
import java.util.Random;
import java.util.UnknownFormatFlagsException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.zip.CRC32;

/** Calls the methods that the compiler replaces, with arguments that fit and that do not. */
public class Intrinsics {
    static final Random RANDOM = new Random(5);
    static final Class<?>[] CLASSES = {
        int.class, String.class, CharSequence.class, int[].class, Object[].class, void.class, null,
    };

    static class Sheep implements Cloneable {
        long wool;
        String name;

        Sheep twin() throws CloneNotSupportedException {
            return (Sheep) clone();
        }
    }

    static class Goat {
        Object twin() throws CloneNotSupportedException {
            return clone();
        }
    }

    interface Trial {
        Object run(int n) throws Exception;
    }

    static int near(int limit) {
        return RANDOM.nextInt(limit + 4) - 2;
    }

    static String text(int longest) {
        char[] chars = new char[RANDOM.nextInt(longest)];
        String letters = RANDOM.nextInt(9) == 0 ? "aaab\u00e9\u20ac" : RANDOM.nextBoolean() ? "aaab\u00e9" : "aaaaab";
        for (int i = 0; i < chars.length; i++) {
            chars[i] = letters.charAt(RANDOM.nextInt(letters.length()));
        }
        return new String(chars);
    }

    static Class<?> anyClass() {
        return CLASSES[RANDOM.nextInt(CLASSES.length)];
    }

    static void report(String name, Trial trial) {
        long digest = 0;
        for (int n = 0; n < 3000; n++) {
            Object outcome;
            try {
                outcome = trial.run(n);
            } catch (Exception e) {
                outcome = e.getClass().getName();
            }
            digest = digest * 31 + Arrays.deepToString(new Object[] {outcome}).chars().reduce(0, (a, b) -> a * 33 + b);
        }
        System.out.println(name + " " + digest);
    }

    static Object encode(Charset charset) {
        CharBuffer in = CharBuffer.wrap((text(9).repeat(3) + text(30)).toCharArray());
        ByteBuffer out = ByteBuffer.allocate(near(60)).position(near(3));
        return new Object[] {charset.newEncoder().encode(in.position(near(3)), out, true), in.position(), out.array()};
    }

    static Object buffers(IntFunction<ByteBuffer> allocate, int n) {
        ByteBuffer buffer = allocate.apply(24).order(n % 2 == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        buffer.putLong(near(16), RANDOM.nextLong()).putInt(near(20), -n).putChar(3, (char) ~n).put(7, (byte) n);
        buffer.putShort(9, (short) -n).putFloat(11, n / 3f).putDouble(15, n / 7.0);
        return new Object[] {
            buffer.get(7), buffer.getChar(near(22)), buffer.getShort(9), buffer.getInt(1), buffer.getLong(near(16)),
            buffer.getFloat(11), buffer.getDouble(15),
        };
    }

    /** Overlapping, between the heap and outside it, and with bytes swapped. Some span several pages. */
    static Object blocks(int n) {
        int size = n % 50 == 0 ? 20_000 : 200, part = size / 2;
        byte[] bytes = new byte[size];
        RANDOM.nextBytes(bytes);
        ByteBuffer buffer = (n % 2 == 0 ? ByteBuffer.allocate(size) : ByteBuffer.allocateDirect(size)).put(0, bytes);
        buffer.put(RANDOM.nextInt(part), buffer, RANDOM.nextInt(part), RANDOM.nextInt(part));
        buffer.slice(8, part).asIntBuffer().put(buffer.slice(n % 3 * 8, part).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer());
        buffer.get(near(part), bytes, 1, part);
        return Arrays.hashCode(bytes);
    }

    public static void main(String[] arguments) {
        report("compare", n -> new Object[] {text(4).equals(text(4)), text(30).compareTo(text(30)), text(40).hashCode()});
        report("characters", n -> new int[] {text(8).charAt(near(6)), "a\u00e9".charAt(1)});
        report("search", n -> new int[] {
            text(40).indexOf("b\u00e9\u20ac".charAt(n % 3), near(40)), text(40).indexOf(text(4), near(40)),
        });
        report("chars", n -> {
            char[] chars = new char[20];
            text(30).getChars(near(2), near(15), chars, near(8));
            return new String(chars, near(3), near(17));
        });
        report("bytes", n -> new String(text(40).getBytes(StandardCharsets.UTF_8), near(3), near(20), StandardCharsets.UTF_8));
        report("ASCII", n -> encode(StandardCharsets.US_ASCII));
        report("Latin-1", n -> encode(StandardCharsets.ISO_8859_1));
        report("UTF-8", n -> encode(StandardCharsets.UTF_8));
        report("mismatch", n -> new int[] {
            Arrays.mismatch(text(40).toCharArray(), text(40).toCharArray()),
            Arrays.compare(text(40).chars().asLongStream().toArray(), text(40).chars().asLongStream().toArray()),
        });
        report("fill", n -> {
            byte[] bytes = n % 50 == 0 ? null : new byte[n % 40];
            char[] chars = new char[n % 7];
            long[] longs = new long[n % 5];
            boolean[] flags = new boolean[n % 3];
            Arrays.fill(bytes, (byte) -n);
            Arrays.fill(chars, (char) ('\ua000' + n));
            Arrays.fill(longs, -1L << n);
            Arrays.fill(flags, n % 2 == 0);
            return new Object[] {bytes, chars, longs, flags};
        });
        report("copy", n -> {
            long[] longs = RANDOM.longs(9).toArray();
            System.arraycopy(longs, near(5), n % 40 == 0 ? null : longs, near(5), near(6));
            return longs;
        });
        report("clone", n -> {
            Sheep sheep = new Sheep();
            sheep.wool = n;
            sheep.name = text(5);
            Sheep twin = sheep.twin();
            return new Object[] {twin.wool, twin.name, twin == sheep, new int[] {n, 2}.clone(), n % 9 == 0 && new Goat().twin() != null};
        });
        report("classes", n -> new Object[] {
            anyClass().isInstance(n % 2 == 0 ? "text" : new int[0]), anyClass().isAssignableFrom(anyClass()),
            anyClass().isArray(), anyClass().isPrimitive(), anyClass().isInterface(),
            anyClass().getModifiers(), anyClass().getSuperclass(),
        });
        report("arrays", n -> Array.newInstance(anyClass(), near(3)));
        report("rows", n -> {
            long[][] rows = new long[near(4)][near(n % 100 == 0 ? 50_000 : 4)];
            rows[near(2)][near(2)] = n;
            return new Object[] {Arrays.deepHashCode(rows), new String[n % 3][2][]};
        });
        report("bits", n -> {
            long bits = n % 5 == 0 ? n / 5 % 3 - 1L << n / 15 : n * 0x9E3779B97F4A7C15L >>> n;
            int low = (int) bits;
            return new long[] {Integer.bitCount(low), Integer.numberOfLeadingZeros(low), Integer.numberOfTrailingZeros(low),
                    Integer.reverseBytes(low), Math.abs(low), Long.bitCount(bits), Long.numberOfLeadingZeros(bits),
                    Long.numberOfTrailingZeros(bits), Long.reverseBytes(bits), Math.abs(bits), Math.multiplyHigh(bits, ~bits * n)};
        });
        report("checksums", n -> {
            CRC32 checksum = new CRC32();
            checksum.update(n);
            checksum.update(text(300).getBytes(StandardCharsets.UTF_8), near(3), near(200));
            return checksum.getValue();
        });
        report("stores", n -> {
            Object[] values = {1, "", new Sheep(), new int[0], new String[0], new UnknownFormatFlagsException(""), null};
            Class<?>[] components = {
                Number.class, Cloneable.class, Object[].class, int[].class, Throwable.class, IllegalFormatException.class,
            };
            Object[] array = (Object[]) Array.newInstance(components[n % components.length], 1);
            array[0] = values[n % values.length];
            return n;
        });
        report("lengths", n -> Array.getLength(n % 7 == 0 ? anyClass() : new short[n]));
        report("references", n -> new WeakReference<Object>(CLASSES).refersTo(n % 2 == 0 ? CLASSES : null));
        report("mathematics", n -> new double[] {StrictMath.sin(n), StrictMath.log(n - 5), StrictMath.atan2(n, -3)});
        double[] edges = {0.0, -0.0, 1, -1, 2, 0.5, -2.5, Double.NaN, 1 / 0.0, -1 / 0.0};
        report("edges", n -> {
            double x = edges[n % 10], y = edges[n / 10 % 10];
            return new double[] {
                Math.min(x, y), Math.max((float) x, (float) y), Math.floor(x), Math.ceil(x / 3), Math.rint(x),
                Math.fma(x, y, -0.1), Math.fma((float) x, 0.1f, (float) y),
                (float) Math.pow(x, y), (float) Math.log(x), (float) Math.exp(x), (float) Math.sin(x),
            };
        });
        report("big numbers", n -> {
            BigInteger x = new BigInteger(n, RANDOM), y = new BigInteger(1 + n % 200, RANDOM).setBit(0);
            return new int[] {x.multiply(y).hashCode(), x.multiply(x).hashCode(), x.modPow(y.shiftRight(180), y).hashCode()};
        });
        report("constant classes", n -> new boolean[] {
            int.class.isPrimitive(), int.class.isArray(), int[].class.isArray(), int[].class.isPrimitive(),
            Trial.class.isInterface(), Trial[].class.isInterface(), Goat.class.isInterface(),
        });
        report("callers", n -> MethodHandles.lookup().lookupClass());
        report("heap buffers", n -> buffers(ByteBuffer::allocate, n));
        report("direct buffers", n -> buffers(ByteBuffer::allocateDirect, n));
        report("blocks", Intrinsics::blocks);
        AtomicInteger counter = new AtomicInteger();
        AtomicLongArray longs = new AtomicLongArray(3);
        AtomicReference<String> latest = new AtomicReference<>();
        report("atomics", n -> {
            longs.lazySet(n % 3, counter.getAndAdd(-n));
            return new Object[] {longs.addAndGet(near(3), 1L << 35), counter.getAndSet(n), latest.getAndSet(text(4))};
        });
    }
}
