import java.nio.file.Files;
import java.nio.file.Path;

/** Ends in one of the ways that a hunt must tell apart. */
public class Oddities {
    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "uncaught" -> {
                Thread.setDefaultUncaughtExceptionHandler((thread, exception) -> {});
                new Thread(() -> Integer.parseInt("x"), "parser \033[2J").start();
            }
            case "endless" -> {
                for (long n = 1; n != 0; n += 2) {}
            }
            case "patient" -> Thread.sleep(3_600_000);
            default -> {
                // Passes alone, and fails beside another run: the first waits in C until a second has come.
                Path folder = Path.of(arguments[0]);
                if (folder.resolve("first").toFile().createNewFile()) {
                    Files.readAllBytes(folder.resolve("pipe"));
                    System.exit(1);
                } else if (folder.resolve("second").toFile().createNewFile()) {
                    Files.write(folder.resolve("pipe"), new byte[1]);
                }
            }
        }
    }
}
