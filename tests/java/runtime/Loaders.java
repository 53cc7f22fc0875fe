import static support.Show.*;

import java.io.*;
import java.lang.ref.*;

/** Classes in loaders of the program's own: definition, its errors, assertions and unloading. */
public class Loaders extends ClassLoader {
    public static class Guest {
        public static int visits;

        @Override public String toString() {
            assert visits < 0 : "asserted";
            return "visit " + ++visits + " at " + new Error().getStackTrace()[0];
        }
    }

    static final String GUEST = "Loaders$Guest";

    Loaders() {
        super("own", getSystemClassLoader());
    }

    Class<?> define(String name, byte[] bytes) {
        return defineClass(name, bytes, 0, bytes.length);
    }

    static byte[] changed(byte[] bytes, int index, int value) {
        byte[] copy = bytes.clone();
        copy[index] = (byte) value;
        return copy;
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Loaders.class.getResourceAsStream(GUEST + ".class").readAllBytes();
        Loaders loader = new Loaders();
        show(() -> loader.findLoadedClass(GUEST));
        Class<?> guest = loader.define(null, bytes);
        show(() -> all(guest == Guest.class, loader.findLoadedClass(GUEST) == guest, Class.forName("[L" + GUEST + ";", false, loader)));
        show(() -> (Guest) guest.getConstructor().newInstance());
        show(() -> loader.define(GUEST, bytes));
        show(() -> loader.define("Another", bytes));
        show(() -> new Loaders().define(GUEST, changed(bytes, 0, 0)));
        show(() -> new Loaders().define(GUEST, changed(bytes, 7, 99)));
        show(() -> new Loaders().define(GUEST, java.util.Arrays.copyOf(bytes, 40)));
        show(guest::getDeclaringClass);
        show(() -> all(Loaders.class.desiredAssertionStatus(), Guest.class.desiredAssertionStatus(), String.class.desiredAssertionStatus()));
        show(() -> new Guest().toString());
        show(() -> all(String.class.getPackage(), loader.getPackage("java.util"), loader.getPackage("no.such")));
        java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, values) -> null);
        show(() -> java.util.Arrays.asList(Package.getPackages()).contains(null));

        WeakReference<Class<?>> dropped = new WeakReference<>(new Loaders().define(GUEST, bytes));
        System.gc();
        show(dropped::get);
    }
}
