/** A virtual thread that sleeps until a debugger interrupts it. */
public class Sleeper {
    static final Error REASON = new Error();
    static Thread sleeper;

    static void sleep() {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            System.out.println("interrupted");
        }
    }

    public static void main(String[] arguments) throws Exception {
        sleeper = Thread.ofVirtual().start(Sleeper::sleep);
        while (sleeper.getState() != Thread.State.TIMED_WAITING) {
            Thread.yield();
        }
        sleeper.join(); // asleep
        System.out.println("joined"); // ended
    }
}
