import java.util.Set;

/** Ends once the JDK's own threads wait for work, so that they have loaded every class that they need to start. */
public class AtRest {
    static final Set<String> THREADS = Set.of("Reference Handler", "Finalizer", "Common-Cleaner");
    static final Set<String> WAITS = Set.of("waitForReferencePendingList", "wait", "wait0", "park");

    static boolean waits(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        return frames.length > 0 && WAITS.contains(frames[0].getMethodName());
    }

    public static void main(String[] args) {
        if (args.length > 0 && args[0].equals("format")) {
            // This loads hundreds of classes.
            System.out.printf("%tc %,.2f%n", 0L, 1.5);
        }
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            // It yields at least once, since yielding loads a class.
            do {
                Thread.yield();
            } while (THREADS.contains(thread.getName()) && !waits(thread));
        }
    }
}
