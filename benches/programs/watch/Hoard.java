import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Keeps 1 GiB alive, mostly in small objects. Given a file, it dumps its heap there. It prints how long that took. */
public final class Hoard {
    /** With its two arrays, it takes 256 bytes. */
    record Entry(long key, Entry previous, byte[] text, int[] counts) {}

    public static void main(String[] arguments) throws Exception {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        List<Entry> entries = new ArrayList<>(1 << 22);
        for (int i = 0; i < 1 << 22; i++) {
            entries.add(new Entry(i, i == 0 ? null : entries.get(i / 2), new byte[104], new int[22]));
        }
        long start = System.nanoTime();
        if (arguments.length > 0) {
            bean.dumpHeap(arguments[0], true);
        }
        System.out.println(entries.size() + " " + (System.nanoTime() - start + 1));
    }
}
