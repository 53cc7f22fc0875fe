import java.util.*;
import java.util.zip.*;

/**
 * Eight threads deflate and inflate, which holds critical arrays, while two allocate. It runs until a debugger
 * sets {@code done}.
 */
public class Zipping {
    static volatile boolean done;

    static void zip(int seed) {
        byte[] plain = new byte[1 << 16];
        Random random = new Random(seed);
        for (int i = 0; i < plain.length; i++) plain[i] = (byte) random.nextInt(16);
        do {
            byte[] packed = new byte[plain.length], unpacked = new byte[plain.length];
            Deflater deflater = new Deflater();
            deflater.setInput(plain);
            deflater.finish();
            Inflater inflater = new Inflater();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            try {
                inflater.inflate(unpacked);
            } catch (DataFormatException e) {
                throw new AssertionError(e);
            }
            deflater.end();
            inflater.end();
            if (!Arrays.equals(plain, unpacked)) throw new AssertionError("the data has changed");
        } while (!done);
    }

    static void allocate(int seed) {
        byte[][] kept = new byte[500][];
        Random random = new Random(seed);
        do {
            kept[random.nextInt(kept.length)] = new byte[random.nextInt(40_000)];
        } while (!done);
    }

    public static void main(String[] arguments) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            int seed = i;
            threads.add(new Thread(i < 8 ? () -> zip(seed) : () -> allocate(seed)));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) thread.join(); // started
        System.out.println("done");
    }
}
