import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Keeps known objects. Then it waits, dumps its heap, or fills it. */
public class Depot {
    static class Item {
        byte tiny = -2;
        long wide = 0x0102030405060708L;
    }

    static final class Parcel extends Item {
        char letter = '\u20ac';
        float weight = 1.5f;
        short[] sizes = {1, -2};
    }

    static final class Wrapper {}

    static final List<Parcel> KEPT = new ArrayList<>();
    static final long[] LARGE = new long[100_000];
    static final Object[] MANY = new Object[100_000];
    static Parcel first;
    static WeakReference<Wrapper> weak;
    static int number = 77;

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 1500; i++) {
            Parcel parcel = new Parcel();
            if (i < 1234) {
                KEPT.add(parcel);
            }
        }
        first = KEPT.get(0);
        LARGE[99_999] = 258;
        MANY[99_999] = first;
        weak = new WeakReference<>(new Wrapper());
        switch (arguments[0]) {
            case "dump" -> dumpTwice(arguments[1]);
            case "fill" -> {
                fill();
                fill();
            }
            case "outlive" -> {
                Thread filler = new Thread(Depot::fill);
                filler.setDaemon(true);
                filler.start();
                // It ends as soon as the command has begun.
                while (!new java.io.File(arguments[1]).exists()) {
                    Thread.onSpinWait();
                }
            }
            default -> {
                System.out.println(ProcessHandle.current().pid());
                new Semaphore(0).acquire();
            }
        }
    }

    static void dumpTwice(String file) throws IOException {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        bean.dumpHeap(file, true);
        try {
            bean.dumpHeap(file, true);
        } catch (IOException refusal) {
            System.out.println(refusal.getMessage().contains("File exists"));
        }
        System.out.println(bean.getVMOption("HeapDumpPath").getValue());
    }

    static void fill() {
        try {
            for (List<long[]> hoard = new ArrayList<>(); ; ) {
                hoard.add(new long[50_000]);
            }
        } catch (OutOfMemoryError error) {
            System.out.println("caught");
        }
    }
}
