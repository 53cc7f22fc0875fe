/** Beside 100 MiB that stay, it drops 2 GiB in the static fields of classes. It prints the most MiB that were in use. */
public class Plugins {
    public static class Plugin {
        static final byte[] TABLE = new byte[20 << 20];
    }

    static class Loader extends ClassLoader {
        Loader(byte[] file) {
            super(null);
            defineClass(null, file, 0, file.length);
        }
    }

    static final byte[] KEPT = new byte[100 << 20];

    public static void main(String[] arguments) throws Exception {
        byte[] file = Plugins.class.getResourceAsStream("Plugins$Plugin.class").readAllBytes();
        Runtime runtime = Runtime.getRuntime();
        long most = 0;
        for (int i = 0; i < 100; i++) {
            Class.forName("Plugins$Plugin", true, new Loader(file));
            most = Math.max(most, runtime.totalMemory() - runtime.freeMemory());
        }
        System.out.println(most >> 20);
    }
}
