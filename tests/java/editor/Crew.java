/** Two threads that pass the same lines, and a third that only ticks. */
public class Crew {
    static volatile boolean go;
    static volatile boolean hasArrived;
    static volatile long ticks;

    static void work() {
        int done = 1; // work
    }

    static void note(int value) {}

    static void note(long value) {}

    static void letMateGo() throws InterruptedException {
        go = true;
        while (!hasArrived) Thread.onSpinWait();
        Thread.sleep(50);
    }

    static long awaitTick() {
        long before = ticks;
        while (ticks == before) Thread.onSpinWait();
        return 1;
    }

    public static void main(String[] arguments) throws Exception {
        Thread clock = new Thread(() -> {
            for (;; ticks++) java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
        }, "clock");
        clock.setDaemon(true);
        clock.start();
        Thread mate = new Thread(() -> {
            while (!go) Thread.onSpinWait();
            hasArrived = true; work(); // mate
        }, "first mate");
        mate.start();
        work(); // before
        letMateGo(); // release
        mate.join(); // join
        work(); // after
        for (int i = 0; i < 3; i++) {
            note(i);
            note(100L + i);
        }
    }
}
