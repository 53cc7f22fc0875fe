import java.io.FileInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import sun.misc.Signal;

/** Shows what the process makes of what it has inherited: text, limits and signals. */
public class Surroundings {
    public static void premain(String options) {
        System.out.println(options.chars().boxed().toList());
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "text" -> {
                for (String text : List.of(arguments[1], System.getProperty("word"), System.getProperty("filed"),
                        System.getProperty("picked"), System.getProperty("java.class.path"), System.getenv("WORD"))) {
                    System.out.println(text.chars().boxed().toList());
                }
            }
            case "files" -> {
                List<FileInputStream> open = new ArrayList<>();
                while (open.size() < 200) open.add(new FileInputStream("/dev/null"));
            }
            case "signals" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                send("TERM");
                Thread.currentThread().join();
            }
            case "handler" -> {
                Semaphore handled = new Semaphore(0);
                Signal.handle(new Signal("USR1"), signal -> handled.release());
                send("USR1");
                handled.acquire();
            }
            default -> {
                send("QUIT");
                // The test makes this file once it has seen the dump.
                while (!Files.exists(Path.of(arguments[1]))) Thread.sleep(10);
            }
        }
    }

    static void send(String signal) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -" + signal + " " + ProcessHandle.current().pid()).start().waitFor();
    }
}
