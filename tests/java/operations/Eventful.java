import java.io.InputStream;

/** Loads and drops a class, collects, and throws in a hot loop. */
public class Eventful {
    static class Brief {}

    static void defineBrief() throws Exception {
        try (InputStream file = Eventful.class.getResourceAsStream("Eventful$Brief.class")) {
            byte[] bytes = file.readAllBytes();
            new ClassLoader() {
                {
                    defineClass("Eventful$Brief", bytes, 0, bytes.length);
                }
            };
        }
    }

    static void stumble() {
        try {
            throw new IllegalStateException("two\nlines"); // throw
        } catch (IllegalStateException expected) {
            return;
        }
    }

    public static void main(String[] arguments) throws Exception {
        defineBrief();
        System.gc();
        for (int i = 0; i < 200; i++) {
            stumble();
        }
    }
}
