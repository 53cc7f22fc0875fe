import static support.Show.*;

import java.io.*;

/** Child processes: their streams, their environment and their ends. */
public class Children {
    static Object[] finish(Process child) throws Exception {
        String output = new String(child.getInputStream().readAllBytes());
        return all(output, new String(child.getErrorStream().readAllBytes()), child.waitFor());
    }

    static ProcessBuilder shell(String script) {
        return new ProcessBuilder("sh", "-c", script);
    }

    public static void main(String[] arguments) throws Exception {
        show(() -> finish(shell("echo out; echo error >&2; exit 3").start()));
        show(() -> {
            ProcessBuilder builder = shell("echo $GREETING; cat");
            builder.environment().put("GREETING", "hello");
            Process child = builder.start();
            try (OutputStream input = child.getOutputStream()) {
                input.write("piped".getBytes());
            }
            return finish(child);
        });
        show(() -> new ProcessBuilder("/no/such/program").start());
        show(() -> {
            Process child = new ProcessBuilder("cat").start();
            child.toHandle().destroy();
            return child.onExit().get().exitValue();
        });
        // The child must not inherit the VM's indifference to a closed pipe.
        show(() -> finish(shell("kill -PIPE $$; echo survived").start()));
        attempt(() -> {
            Process child = shell("exec <&-; echo closed; exec sleep 600").start();
            child.getInputStream().read();
            try {
                child.getOutputStream().write(new byte[1 << 20]);
            } finally {
                child.destroyForcibly();
            }
        });
        System.exit(7);
    }
}
