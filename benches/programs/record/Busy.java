import java.util.HashMap;
import java.util.Map;

/** Keeps 500 MiB alive, and replaces parts of it for a minute. */
public class Busy {
    private static final int ENTRIES = 500 << 10;
    private static final int LONGS_IN_ENTRY = 120;

    static long origin;

    private static long work(Map<Integer, long[]> table, long state) {
        for (int i = 0; i < 10_000; i++) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            int key = (int) ((state >>> 33) % ENTRIES);
            long[] entry = table.get(key);
            entry[i % LONGS_IN_ENTRY] += Long.toHexString(state).hashCode();
            if (i % 64 == 0) {
                table.put(key, entry.clone());
            }
        }
        return state;
    }

    private static void finish(long state) {
        System.out.println(state ^ origin);
    }

    public static void main(String[] args) {
        origin = System.nanoTime();
        Map<Integer, long[]> table = new HashMap<>();
        for (int key = 0; key < ENTRIES; key++) {
            table.put(key, new long[LONGS_IN_ENTRY]);
        }
        long state = 1;
        while (System.nanoTime() - origin < 60_000_000_000L) {
            state = work(table, state);
        }
        finish(state);
    }
}
