import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/** Uses every attribute and kind of constant that javac writes in a class. */
public sealed class Sample<T> implements Cloneable permits Sample.Child {
    static final long BIG = 1L << 40;
    static final String ODD = "nul\0 pair\ud83d\ude00 lone\ud800";
    volatile List<T> items;

    static final class Child extends Sample<String> {}

    record Point(int x, List<String> names) {}

    @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
    @interface Tags {
        Deprecated[] value() default {};
    }

    @Tags({@Deprecated(since = "1"), @Deprecated(forRemoval = true)})
    @Deprecated
    int guarded(List<String> names) throws IOException {
        try {
            return names.size();
        } catch (IllegalStateException e) {
            return -1;
        }
    }

    static int choose(int key) {
        switch (key) {
            case 1: key += 1000;
            case 2: key <<= 2;
            case 3: key--;
        }
        switch (key) {
            case -5: return 1;
            case 5000: return 2;
            default: return 3;
        }
    }

    Supplier<Object> capture(double scale) {
        return () -> new Object() {
            @Override
            public String toString() {
                return "x" + scale * 2.5 + 1.5f * items.size() + 100_000;
            }
        };
    }

    native void outside();
}
