import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;

/** Its own agent: it retransforms a class, and then gives it the code in the file that is named. */
public class Rewoven {
    static class Gauge {
        static int read(int round) {
            int level = round;
            return level; // read
        }
    }

    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        Gauge.read(1);
        instrumentation.retransformClasses(Gauge.class);
        Gauge.read(2);
        instrumentation.redefineClasses(new ClassDefinition(Gauge.class, Files.readAllBytes(Path.of(args[0]))));
        Gauge.read(3);
    }
}
