import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** Makes classes, or versions of one, and keeps none. It prints a sum, and the memory that each has left behind. */
public class Churn extends ClassLoader {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static class Part implements IntUnaryOperator {
        static final int[] TABLE = {3, 5, 8};

        public int applyAsInt(int n) {
            switch (n % 4) {
                case 0: return TABLE[n % 3];
                case 1: return "constant".length();
                case 2: return new int[n % 7].length;
                default: return n;
            }
        }

        /** The version keeps the error of a failed resolution, whose trace names the version. */
        static void probe() {
            try {
                Churn.Missing.class.getName();
            } catch (NoClassDefFoundError expected) {
                // As a library does with an optional dependency.
            }
        }

        static RuntimeException failure() {
            return new IllegalStateException(); // fails
        }
    }

    /** The test of versions renames it in the bytes that it defines. */
    static class Missing {}

    /** Compiled with the latest classes inlined, and running while they are unloaded. */
    static int use(IntUnaryOperator part, int turns) {
        int sum = 0;
        for (int i = 0; i < turns; i++) sum += part.applyAsInt(i);
        return sum;
    }

    static IntUnaryOperator next(String way, byte[] bytes) throws Exception {
        switch (way) {
            case "loaders":
                Class<?> loaded = new Churn().defineClass(null, bytes, 0, bytes.length);
                loaded.arrayType();
                return (IntUnaryOperator) loaded.getConstructor().newInstance();
            case "hidden":
                Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                return (IntUnaryOperator) hidden.getConstructor().newInstance();
            case "proxies":
                Class<?>[] interfaces = {IntUnaryOperator.class};
                return (IntUnaryOperator) Proxy.newProxyInstance(new Churn(), interfaces, (self, method, all) -> all[0]);
            case "refused":
                for (byte[] bad : new byte[][] {Arrays.copyOf(bytes, bytes.length - 1), bytes}) {
                    try {
                        new Churn().defineClass("Other", bad, 0, bad.length);
                    } catch (LinkageError expected) {
                        // The class file is all that there is to free.
                    }
                }
                return new Part();
            default:
                String text = new String(bytes, ISO_8859_1).replace("Churn$Missing", "Churn$Nowhere");
                instrumentation.redefineClasses(new ClassDefinition(Part.class, text.getBytes(ISO_8859_1)));
                Part.probe();
                return new Part();
        }
    }

    static long residentBytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) * 4096;
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Churn.class.getResourceAsStream("Churn$Part.class").readAllBytes();
        int count = Integer.parseInt(arguments[1]);
        long sum = 0, before = 0;
        RuntimeException early = null;
        for (int i = 1; i <= 2 * count; i++) {
            sum += use(next(arguments[0], bytes), i % 50 == 0 ? 30_000 : 8);
            if (i == 3) early = Part.failure();
            if (i % (count / 4) == 0) System.gc();
            if (i == count) before = residentBytes();
        }
        // Its trace holds a version that has long been replaced.
        System.out.println(sum + " " + early.getStackTrace()[0]);
        System.out.println(Math.max(0, residentBytes() - before) / count);
    }
}
