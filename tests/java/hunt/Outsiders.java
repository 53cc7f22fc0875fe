import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import sun.misc.Signal;

/** Correct programs that wait for something outside the JVM. */
public class Outsiders {
    static File sign;

    static native void later(Runnable task);

    static native void nap(int micros);

    static void require(boolean holds) {
        if (!holds) throw new AssertionError();
    }

    public static void main(String[] arguments) throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        switch (arguments[0]) {
            case "thread" -> {
                System.loadLibrary("outsiders");
                later(latch::countDown);
                latch.await();
            }
            case "nap" -> {
                System.loadLibrary("outsiders");
                for (int micros : new int[] {500, 20_000}) {
                    long began = System.nanoTime();
                    nap(micros);
                    require(System.nanoTime() - began >= 1000L * micros);
                }
            }
            case "signal" -> {
                Signal.handle(new Signal("USR1"), signal -> latch.countDown());
                Signal.raise(new Signal("USR1"));
                require(latch.await(60, TimeUnit.SECONDS));
            }
            case "child" -> {
                sign = new File("sign-" + ProcessHandle.current().pid());
                new ProcessBuilder("sh", "-c", "(sleep 0.2; touch " + sign + ") &").start().waitFor();
                long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
                while (!sign.exists()) require(System.nanoTime() < deadline);
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }
}
