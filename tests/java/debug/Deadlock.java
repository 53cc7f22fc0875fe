import java.util.concurrent.Phaser;

/** Two threads that each want the monitor that the other holds, until a debugger steps in. */
public class Deadlock {
    static final Object LEFT = new Object();
    static final Object RIGHT = new Object();
    static final Phaser BOTH_HOLD = new Phaser(2);
    static Thread first;
    static volatile boolean givesWay;

    static String inner(Object lock) {
        if (givesWay) {
            return "gave way";
        }
        synchronized (lock) {
            return "entered";
        }
    }

    static String outer(Object held, Object wanted) {
        synchronized (held) {
            BOTH_HOLD.arriveAndAwaitAdvance();
            return inner(wanted);
        }
    }

    static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.start();
        return thread;
    }

    static boolean isStuck(Thread thread) {
        return thread.getState() == Thread.State.BLOCKED
                && thread.getStackTrace()[0].getMethodName().equals("inner");
    }

    public static void main(String[] arguments) throws Exception {
        first = start(() -> System.out.println(outer(LEFT, RIGHT)));
        Thread second = start(() -> outer(RIGHT, LEFT));
        while (!isStuck(first) || !isStuck(second)) {
            Thread.yield();
        }
        givesWay = true;
        first.join(); // stuck
        second.join();
    }
}
