/** Starts and ends in the way that its first argument names. */
public class Life {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        switch (args[0]) {
            case "throw" -> throw new IllegalStateException("from main");
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "outlive" -> outlive(Thread.currentThread());
            default -> describe(args);
        }
    }

    /** One thread waits for main to end, and a daemon waits for ever. */
    static void outlive(Thread main) {
        Thread daemon = new Thread(() -> join(Thread.currentThread()));
        daemon.setDaemon(true);
        daemon.start();
        new Thread(() -> {
            join(main);
            System.out.println("main is " + main.getState());
        }).start();
    }

    static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void describe(String[] args) {
        Thread main = Thread.currentThread();
        System.out.println(java.util.List.of(args) + " " + System.getProperty("colour"));
        System.out.println(main + " " + main.getId() + " " + main.getThreadGroup().activeCount());
        System.out.println(Life.class.desiredAssertionStatus() + " " + String.class.desiredAssertionStatus());
        System.out.println(Life.class.getClassLoader() == null ? "boot" : "not boot");
    }
}
