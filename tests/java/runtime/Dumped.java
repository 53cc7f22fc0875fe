/** Asks for a thread dump while it holds a monitor, and then waits to be ended. */
public class Dumped {
    public static void main(String[] arguments) throws Exception {
        synchronized (arguments) {
            new ProcessBuilder("sh", "-c", "kill -QUIT " + ProcessHandle.current().pid()).start();
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
