import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Refills most of a 64 MiB heap, again and again, while C holds arrays that lie all over it. */
public class Anchor {
    static final int MIB = 1 << 20, LARGE = 300_000;

    static native void holdThenIncrement(byte[] array);

    static native void awaitHold();

    static native void endHold();

    static byte[] filled(int length, int value) {
        byte[] array = new byte[length];
        Arrays.fill(array, (byte) value);
        return array;
    }

    static boolean allHold(List<byte[]> arrays, int firstValue) {
        int value = firstValue;
        for (byte[] array : arrays) {
            for (byte element : array) {
                if (element != (byte) value) return false;
            }
            value++;
        }
        return true;
    }

    /** Mostly small arrays, which are promoted, and a few that are born old. */
    static void add(List<byte[]> arrays, int bytes, Random random) {
        while (bytes > 0) {
            int length = random.nextInt(500) == 0 ? LARGE : random.nextInt(2000);
            arrays.add(filled(length, arrays.size()));
            bytes -= length;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("anchor");
        Random random = new Random(1);
        List<byte[]> cargo = new ArrayList<>(), held = new ArrayList<>();
        List<Thread> holders = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            add(cargo, 10 * MIB, random);
            System.gc();
            byte[] array = filled(LARGE, i);
            Thread holder = new Thread(() -> holdThenIncrement(array));
            holder.setDaemon(true);
            holder.start();
            awaitHold();
            held.add(array);
            holders.add(holder);
        }
        for (int round = 0; round < 3; round++) {
            cargo.clear();
            add(cargo, 44 * MIB, random);
            System.gc();
            System.out.println("cargo " + allHold(cargo, 0));
        }
        holders.forEach(holder -> endHold());
        for (Thread holder : holders) holder.join();
        System.gc();
        System.out.println("held " + allHold(held, 1));
    }
}
