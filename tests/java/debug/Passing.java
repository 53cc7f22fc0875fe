import java.io.InputStream;

/** Loads a class in a loader of its own, and then lets both go. */
public class Passing extends ClassLoader {
    public static class Guest {
        public static int visits;

        public static void visit() {
            visits++;
        }
    }

    static Class<?> guest;

    static Class<?> load() throws Exception {
        try (InputStream file = Passing.class.getResourceAsStream("Passing$Guest.class")) {
            byte[] bytes = file.readAllBytes();
            Class<?> loaded = new Passing().defineClass(null, bytes, 0, bytes.length);
            return Class.forName(loaded.getName(), true, loaded.getClassLoader());
        }
    }

    public static void main(String[] arguments) throws Exception {
        guest = load();
        guest = null; // loaded
        System.gc();
        load().getMethod("visit").invoke(null); // unloaded
    }
}
