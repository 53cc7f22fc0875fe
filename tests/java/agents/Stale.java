/** Keeps the ids of a class's members while that class is unloaded and many like it are loaded. */
public class Stale extends ClassLoader {
    public static class Part {
        static int field;

        public static int method() {
            return 1;
        }
    }

    static native void remember(Class<?> part);

    static native String askJvmti(Class<?> other);

    static native void call(Class<?> other);

    static Class<?> load(byte[] bytes) {
        return new Stale().defineClass(null, bytes, 0, bytes.length);
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Stale.class.getResourceAsStream("Stale$Part.class").readAllBytes();
        Class<?> first = load(bytes);
        remember(first);
        System.out.println(askJvmti(first));
        first = null;
        Class<?>[] others = new Class<?>[200];
        for (int i = 0; i < others.length; i++) {
            if (i % 50 == 0) System.gc();
            others[i] = load(bytes);
            others[i].getMethod("method").invoke(null);
        }
        System.out.println(java.util.Arrays.stream(others).map(Stale::askJvmti).distinct().toList());
        if (arguments.length > 0) call(others[0]);
    }
}
