import java.util.concurrent.locks.LockSupport;

/**
 * Missed signal: a waiter tests for the value and only then registers itself and parks. A producer that finishes in
 * between finds no thread to unpark.
 */
public class ParkedPromise {
    private volatile String value;
    private volatile Thread waiter;

    void complete(String result) {
        value = result;
        Thread parked = waiter;
        if (parked != null) {
            LockSupport.unpark(parked);
        }
    }

    String buggyGet() {
        while (value == null) {
            waiter = Thread.currentThread();
            LockSupport.park(this);
        }
        return value;
    }

    String fixedGet() {
        waiter = Thread.currentThread();
        while (value == null) {
            LockSupport.park(this);
        }
        return value;
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        ParkedPromise promise = new ParkedPromise();
        new Thread(() -> promise.complete("done"), "producer").start();
        String result = fixed ? promise.fixedGet() : promise.buggyGet();
        if (!result.equals("done")) {
            throw new AssertionError("the result is " + result);
        }
    }
}
