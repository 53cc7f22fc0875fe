import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/** Writes a few variables in many ways, on two threads, with collections in between. */
public class Ledger {
    static final AtomicLongFieldUpdater<Ledger> BALANCE = AtomicLongFieldUpdater.newUpdater(Ledger.class, "balance");
    static String stage = "opened";
    static Object litter;

    volatile long balance;
    int untouched;
    final int[] days = new int[8];

    static class Late {
        static int twice(int n) {
            return 2 * n; // late
        }
    }

    static void churn() {
        for (int i = 0; i < 300_000; i++) litter = new int[16];
        System.gc();
    }

    static void refuse(int n) {
        throw new IllegalStateException("refused " + n); // throw
    }

    public static void main(String[] arguments) throws Exception {
        Ledger ledger = new Ledger(); // new
        int total = 1; // first
        ledger.balance = 10; // plain
        ledger.days[3] = 1; // element
        churn();
        Thread clerk = new Thread(() -> BALANCE.compareAndSet(ledger, 10, 20), "clerk"); // atomic
        clerk.start();
        clerk.join();
        System.arraycopy(new int[] {7, 8}, 0, ledger.days, 2, 2); // copy
        Field field = Ledger.class.getDeclaredField("balance");
        field.setLong(ledger, 30); // reflective
        try {
            refuse(total); // call
        } catch (IllegalStateException refused) {
            total += Late.twice(2); // second
        }
        stage = "closed"; // static
        churn();
        System.out.println(total + " " + ledger.balance + " " + Arrays.toString(ledger.days)); // print
    } // return
}
