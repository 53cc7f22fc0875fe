/** Ends, or fails to, in the way that its argument names. */
public class Endings {
    static native void leave(int how);

    static void reached() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "throw" -> throw new IllegalStateException();
            case "handled" -> {
                Thread.setDefaultUncaughtExceptionHandler((thread, exception) -> {});
                throw new IllegalStateException();
            }
            case "silenced" -> {
                System.err.close();
                throw new IllegalStateException();
            }
            case "second" -> {
                try {
                    throw new ArithmeticException();
                } catch (ArithmeticException first) {
                    throw new IllegalStateException();
                }
            }
            case "worker" -> {
                Thread worker = new Thread(() -> Integer.parseInt("none"));
                worker.start();
                worker.join();
                System.exit(1);
            }
            case "exit" -> System.exit(1);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "hang" -> hang();
            case "complain" -> {
                System.err.println("waiting");
                hang();
            }
            case "reach" -> {
                reached();
                reached();
            }
            default -> {
                System.loadLibrary("endings");
                leave(Integer.parseInt(args[0]));
            }
        }
    }

    static void hang() throws InterruptedException {
        var lock = new java.util.concurrent.locks.ReentrantLock();
        Thread waiter = new Thread(lock::lock, "waiter");
        lock.lock();
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
        reached();
        waiter.join();
    }
}
