import java.util.function.LongSupplier;

/** Times a unit of work, which must give the same result each time. */
final class Harness {
    private static final long WARM_UP_MILLIS = 1000;
    private static final long TIMED_MILLIS = 400;

    private final LongSupplier unit;
    private final long result;

    Harness(LongSupplier unit) {
        this.unit = unit;
        this.result = unit.getAsLong();
    }

    static void run(LongSupplier unit) {
        new Harness(unit).report(WARM_UP_MILLIS);
    }

    /** Prints the result and the nanoseconds that a unit takes after the warm-up. */
    void report(long warmUpMillis) {
        repeatFor(warmUpMillis);
        long nanos = repeatFor(TIMED_MILLIS);
        System.out.println(result + " " + nanos);
    }

    /** Returns the mean nanoseconds for a unit. */
    long repeatFor(long millis) {
        long start = System.nanoTime();
        long units = 0;
        long elapsed;
        do {
            long again = unit.getAsLong();
            if (again != result) {
                throw new AssertionError("the result changed from " + result + " to " + again);
            }
            units++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < millis * 1_000_000);
        return elapsed / units;
    }
}
