import java.util.concurrent.CountDownLatch;

/** C code that shares the process: its threads, its exit handlers and its floating-point mode. */
public class Lodgers {
    /** Runs one of the C threads' scenes to its end, and gives what that has to say. */
    static native String onThread(String scene);
    static native void prepareExit(Object kept);
    static native void use();
    static native void flushSubnormals();
    static native boolean callInOwnMode();

    static volatile Thread visitor;
    static volatile double least = Double.MIN_VALUE;

    static void visit() {
        visitor = Thread.currentThread();
    }

    static void calculate() {
        System.out.println(least + least);
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("lodgers");
        switch (arguments[0]) {
            case "return" -> leaveDaemonRunning();
            case "exit" -> {
                leaveDaemonRunning();
                System.exit(3);
            }
            case "mode" -> {
                calculate();
                flushSubnormals();
                calculate();
                System.out.println(callInOwnMode());
            }
            default -> System.out.println(onThread(arguments[0]) + ", alive: " + visitor.isAlive());
        }
    }

    static void leaveDaemonRunning() throws Exception {
        prepareExit(new Object());
        CountDownLatch running = new CountDownLatch(1);
        Thread daemon = new Thread(() -> {
            while (true) {
                use();
                running.countDown();
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        running.await();
    }
}
