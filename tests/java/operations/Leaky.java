import java.io.InputStream;
import java.lang.ref.SoftReference;
import java.lang.reflect.Array;

/** Objects that are kept alive in different ways. Every size is known: a header takes 12 bytes, and an array's 16. */
public class Leaky {
    /** 24 bytes, and 1,016 in its load. */
    static final class Link {
        Link next;
        byte[] load = new byte[1000];
    }

    /** 16 bytes. */
    static final class Share {
        byte[] common;
    }

    public static final class Plugin {}

    static final class Soft {}

    static final class Isolating extends ClassLoader {
        Class<?> plugin() throws Exception {
            try (InputStream file = Leaky.class.getResourceAsStream("Leaky$Plugin.class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass("Leaky$Plugin", bytes, 0, bytes.length);
            }
        }
    }

    static Link chain;
    static Share[] shares = {new Share(), new Share()};
    static Object plugin;
    static Object made;
    static SoftReference<Soft> soft = new SoftReference<>(new Soft());

    static void build() throws Exception {
        for (int i = 0; i < 100; i++) {
            Link link = new Link(); // link
            link.next = chain;
            chain = link;
        }
        shares[0].common = shares[1].common = new byte[50_000];
        plugin = new Isolating().plugin().getConstructor().newInstance();
        made = Array.newInstance(Share.class, 3); // reflective
    }

    public static void main(String[] arguments) throws Exception {
        build();
        StringBuilder local = new StringBuilder("local");
        System.out.println(local); // built
    }
}
