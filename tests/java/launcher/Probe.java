import java.lang.management.ManagementFactory;
import java.nio.file.Path;

/** Prints the properties that its arguments name, or does what build tools do in a JVM that they start. */
public class Probe {
    public static void main(String[] arguments) throws Exception {
        for (String argument : arguments) {
            switch (argument) {
                case "fork" -> fork();
                case "beans" -> beans();
                case "assertions" -> System.out.println(Probe.class.desiredAssertionStatus());
                default -> System.out.println(System.getProperty(argument));
            }
        }
    }

    static void fork() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Probe", "java.vm.vendor")
                .inheritIO().start().waitFor();
    }

    static void beans() {
        var runtime = ManagementFactory.getRuntimeMXBean();
        var threads = ManagementFactory.getThreadMXBean();
        System.out.println(runtime.getName().startsWith(ProcessHandle.current().pid() + "@"));
        System.out.println(runtime.getInputArguments().contains("-Dkey=value"));
        System.out.println(runtime.getSystemProperties().get("key"));
        System.out.println(threads.getThreadInfo(threads.getAllThreadIds(), 100)[0].getThreadName());
        System.out.println(ProcessHandle.current().parent().orElseThrow().isAlive());
    }
}
