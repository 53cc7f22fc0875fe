import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** Threads move and replace the objects of a large old space, until it has been collected three times. */
public class Shuffling {
    static final int THREADS = 3, BOXES = 12_000, MARKINGS = 3;

    static class Box {
        long[] content;
        int id;

        Box(int id) {
            refill(id);
        }

        void refill(int id) {
            this.id = id;
            content = new long[100 + id % 700];
            Arrays.fill(content, id);
        }

        boolean isIntact() {
            return content.length == 100 + id % 700 && Arrays.stream(content).allMatch(value -> value == id);
        }
    }

    static void shuffle(Box[] boxes, Random random, WeakReference<?> until) {
        while (!until.refersTo(null)) {
            Box one = boxes[random.nextInt(BOXES)], other = boxes[random.nextInt(BOXES)];
            long[] content = one.content;
            int id = one.id;
            one.content = other.content;
            one.id = other.id;
            other.content = content;
            other.id = id;
            int index = random.nextInt(BOXES), newId = random.nextInt(1 << 30);
            if (random.nextBoolean()) boxes[index] = new Box(newId);
            else boxes[index].refill(newId);
        }
    }

    public static void main(String[] arguments) throws Exception {
        GarbageCollectorMXBean full = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(bean -> bean.getName().equals("Full")).findAny().orElseThrow();
        Box[][] shelves = new Box[THREADS][BOXES];
        for (Box[] boxes : shelves) Arrays.setAll(boxes, Box::new);
        Object[] doomed = IntStream.range(0, MARKINGS).mapToObj(Box::new).toArray();
        System.gc();
        long before = full.getCollectionCount();
        for (int round = 0; round < MARKINGS; round++) {
            var reference = new WeakReference<>(doomed[round]);
            doomed[round] = null;
            Thread[] threads = new Thread[THREADS];
            int seed = round;
            Arrays.setAll(threads, i -> new Thread(() -> shuffle(shelves[i], new Random(seed), reference)));
            for (Thread thread : threads) thread.start();
            for (Thread thread : threads) thread.join();
        }
        System.out.println("intact: " + Arrays.stream(shelves).flatMap(Arrays::stream).allMatch(Box::isIntact));
        System.out.println("full collections: " + (full.getCollectionCount() - before));
    }
}
