import java.io.InputStream;

/** Gives the tests of the Rust interface classes and frames to misuse. */
public class Watched {
    public static class Item {
        public static int one() { return 1; }
    }

    public static class Holder {
        public Item item;

        @Override public String toString() { return item.getClass().getName() + Item.one(); }
    }

    /** Defines the nested classes itself, although its parent has them. */
    static class ChildFirst extends ClassLoader {
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Watched$")) return super.loadClass(name, resolve);
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static Object disposableClass() throws Exception { return new ChildFirst().loadClass("Watched$Item"); }

    static Object item() { return new Item(); }

    static Object foreignHolder() throws Exception {
        return new ChildFirst().loadClass("Watched$Holder").getConstructor().newInstance();
    }

    static Object threadName() { return Thread.currentThread().getName(); }

    static Object callDescribe() { return describe("text"); }

    /** The test makes it store the array in its argument's slot, as optimisers of bytecode do. */
    static String describe(String text) {
        String kind = text == null ? "null" : text.getClass().getName();
        Object other = new int[0];
        return kind;
    }
}
