import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps two thirds of the heap alive while all of it turns over, and prints what the process has grown by. */
public class Footprint {
    static long peakBytes() throws Exception {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmHWM")) return Long.parseLong(line.replaceAll("\\D", "")) << 10;
        }
        throw new AssertionError();
    }

    public static void main(String[] arguments) throws Exception {
        long before = peakBytes(), limit = Runtime.getRuntime().maxMemory();
        int size = Integer.parseInt(arguments[0]);
        Object[][] kept = new Object[(int) (limit * 2 / 3 / (size + 4))][];
        for (int i = 0; i < 4 * kept.length; i++) kept[i % kept.length] = new Object[(size - 16) / 4];
        System.out.println((peakBytes() - before) * 100 / limit);
    }
}
