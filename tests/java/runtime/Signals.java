import static support.Show.*;

import java.util.concurrent.*;
import sun.misc.*;

/** Handlers for signals, and the end by SIGTERM. */
public class Signals {
    static void send(String name) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + ProcessHandle.current().pid()).start().waitFor();
    }

    public static void main(String[] arguments) throws Exception {
        BlockingQueue<String> handled = new LinkedBlockingQueue<>();
        SignalHandler handler = signal -> handled.add(signal + " on " + Thread.currentThread().getName());
        Signal user = new Signal("USR1");
        show(() -> all(user.getNumber(), Signal.handle(user, handler) == SignalHandler.SIG_DFL));
        show(() -> { Signal.raise(user); return handled.take(); });
        show(() -> { send("USR1"); return handled.take(); });
        show(() -> Signal.handle(user, SignalHandler.SIG_IGN) == handler);
        attempt(() -> send("USR1"));
        show(() -> new Signal("NOTHING"));
        for (String reserved : new String[] {"KILL", "SEGV", "QUIT"}) {
            show(() -> Signal.handle(new Signal(reserved), handler));
        }

        Runtime.getRuntime().addShutdownHook(new Thread(() -> show(() -> "the hook runs")));
        send("TERM");
        Thread.currentThread().join();
    }
}
