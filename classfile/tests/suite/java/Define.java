import java.nio.file.Files;
import java.nio.file.Path;

/** Defines each class file in a loader of its own, and prints a line with what the JVM said. */
public class Define extends ClassLoader {
    public static void main(String[] arguments) throws Exception {
        String name = arguments[0];
        for (int i = 1; i < arguments.length; i++) {
            byte[] bytes = Files.readAllBytes(Path.of(arguments[i]));
            try {
                new Define().defineClass(name, bytes, 0, bytes.length);
                System.out.println("ok");
            } catch (ClassFormatError e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
