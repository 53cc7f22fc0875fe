import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/** Frames of several kinds to evaluate lambdas in. */
public class Frames {
    /** It is loaded twice, and runs in the second loader. */
    public static class Plugin implements Runnable {
        private record Part(int weight) {}
        private interface Scale { int weigh(Part part); }

        private static int weigh(Scale scale) { return scale.weigh(new Part(21)); }

        @Override public void run() {
            List<Part> parts = List.of(new Part(1), new Part(2));
            System.out.println(parts.size()); // plugin
        }
    }

    static int twice(int n) {
        return 2 * n; // twice
    }

    public static void main(String[] args) throws Exception {
        List<Integer> seen = new ArrayList<>();
        int limit = 3;
        IntPredicate isNew = n -> {
            return n < limit && seen.add(n); // lambda
        };
        for (int n = 0; n < 5; n++) {
            isNew.test(n);
        }
        URL[] path = {Frames.class.getProtectionDomain().getCodeSource().getLocation()};
        new Plugin();
        ((Runnable) new URLClassLoader(path, null).loadClass("Frames$Plugin").getConstructor().newInstance()).run();
        seen.forEach(n -> twice(n));
    }
}
