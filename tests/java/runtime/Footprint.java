import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps half of the heap alive while all of it turns over, and prints what the process has grown by. */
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
        byte[][] kept = new byte[(int) (limit / 2 / size)][];
        for (int i = 0; i < 6 * kept.length; i++) kept[i % kept.length] = new byte[i % 2 == 0 ? size - 16 : size / 2];
        System.out.println((peakBytes() - before) * 100 / limit);
    }
}
