import java.io.IOException;
import java.util.*;

/** Two loaders that each have a Token of their own, and the ways in which one could pass for the other. */
public class Constraints {
    public static class Token {}

    public interface Sink {
        void accept(Token token);
    }

    public static class Host {
        public static Token token;

        public static void take(Token token) {}

        public void inherit(Token token) {}
    }

    public static class Reader {
        static {
            Object token = Host.token;
        }
    }

    public static class Caller {
        static {
            Host.take(null);
        }
    }

    public static class Heir extends Host {
        public void inherit(Token token) {}
    }

    public static class Implementer implements Sink {
        public void accept(Token token) {}
    }

    static class Own extends ClassLoader {
        Own() {
            super("own", Constraints.class.getClassLoader());
        }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Constraints$") || name.endsWith("Host") || name.endsWith("Sink")) {
                return super.loadClass(name, resolve);
            }
            try {
                byte[] bytes = getResourceAsStream(name + ".class").readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new Token();
        for (String user : List.of("Reader", "Caller", "Heir", "Implementer")) {
            for (List<String> order : List.of(List.of("Token", user), List.of(user, "Token"))) {
                Own loader = new Own();
                try {
                    for (String name : order) {
                        Class.forName("Constraints$" + name, true, loader);
                    }
                    System.out.println("accepted");
                } catch (LinkageError e) {
                    System.out.println(e.toString().replaceAll("@\\p{XDigit}+", ""));
                }
            }
        }
    }
}
