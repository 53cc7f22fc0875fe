import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BiPredicate;

/**
 * Atomicity violation: a booking calls containsKey and then put on a ConcurrentHashMap, so two customers can both be
 * told that a seat is theirs.
 */
public class SeatBooking {
    private final ConcurrentMap<String, String> holders = new ConcurrentHashMap<>();

    boolean buggyBook(String seat, String customer) {
        if (holders.containsKey(seat)) {
            return false;
        }
        holders.put(seat, customer);
        return true;
    }

    boolean fixedBook(String seat, String customer) {
        return holders.putIfAbsent(seat, customer) == null;
    }

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        SeatBooking hall = new SeatBooking();
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        BiPredicate<String, String> book = fixed ? hall::fixedBook : hall::buggyBook;
        ExecutorService pool = Executors.newFixedThreadPool(2);
        Future<Boolean> online = pool.submit(() -> book.test("F12", "online"));
        Future<Boolean> atDoor = pool.submit(() -> book.test("F12", "at the door"));
        pool.shutdown();
        if (online.get().equals(atDoor.get())) {
            throw new AssertionError("seat F12 must go to exactly one customer");
        }
    }
}
