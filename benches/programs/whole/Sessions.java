import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** Keeps so many MiB alive, and replaces all of it twice over. It prints the longest time for which it stood still. */
public final class Sessions {
    /** With its two arrays, its key and its node in the map, it takes about 256 bytes. */
    record Session(long id, byte[] token, long[] visits) {}

    public static void main(String[] arguments) {
        int count = Integer.parseInt(arguments[0]) << 12;
        Map<Integer, Session> sessions = new HashMap<>(2 * count);
        var random = new SplittableRandom(1);
        long checksum = 0;
        long longest = 1;
        long before = System.nanoTime();
        for (int id = 0; id < 3 * count; id++) {
            int key = id < count ? id : random.nextInt(count);
            Session ended = sessions.put(key, new Session(id, new byte[64], new long[10]));
            checksum += ended == null ? 0 : ended.id;
            long now = System.nanoTime();
            longest = Math.max(longest, now - before);
            before = now;
        }
        System.out.println(checksum + " " + longest);
    }
}
