import java.io.IOException;

/** The debugger's workload. It finds its lines by the comments that start with an at sign. */
public class Warehouse {
    private static final int ORDERS = 2000;

    private final Shelf[] shelves = new Shelf[64];
    private int refused;

    static final class Shelf {
        private int stock;

        int take(int wanted) {
            if (stock < wanted) {
                stock += 50;
            }
            stock -= wanted;
            return stock;
        }
    }

    long day() {
        for (int i = 0; i < shelves.length; i++) {
            shelves[i] = new Shelf();
        }
        long checksum = 0;
        int seed = 1;
        for (int order = 1; order <= ORDERS; order++) {
            seed = seed * 1_103_515_245 + 12_345;
            checksum = checksum * 31 + fulfil(order, seed >>> 26, 1 + (seed >>> 8 & 7));
        }
        return checksum;
    }

    int fulfil(int order, int first, int items) {
        if (items == 0) {
            refused++; // @untaken
        }
        int left = order; // @hot
        for (int item = 0; item < items; item++) {
            left += shelves[(first + item * 7) % shelves.length].take(item + 1);
        }
        return left;
    }

    public static void main(String[] args) throws IOException {
        Warehouse warehouse = new Warehouse();
        Harness harness = new Harness(warehouse::day);
        harness.repeatFor(400);
        harness.report(400); // @timed
        System.in.read(); // @stepped

        // Each request gets its reason to fire.
        warehouse.day();
        warehouse.fulfil(0, 0, 0);
        Audit.close();
    }
}

class Audit {
    static boolean isClosed;

    static void close() {
        isClosed = true; // @entry
    } // @exit
}
