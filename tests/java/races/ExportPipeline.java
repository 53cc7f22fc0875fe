import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Order violation: the end marker is queued once the producer that started last has ended. The other producer's row
 * can arrive behind the marker, where the writer never reads it.
 */
public class ExportPipeline {
    private static final String END = "end";

    private final BlockingQueue<String> rows = new LinkedBlockingQueue<>();
    private final List<String> written = new ArrayList<>();
    private final Thread customers = new Thread(() -> rows.add("customers"), "customers");
    private final Thread orders = new Thread(() -> rows.add("orders"), "orders");
    private final Thread writer = new Thread(this::write, "writer");

    void write() {
        try {
            for (String row = rows.take(); !row.equals(END); row = rows.take()) {
                written.add(row);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void buggyFinish() throws InterruptedException {
        orders.join();
        rows.add(END);
    }

    void fixedFinish() throws InterruptedException {
        customers.join();
        orders.join();
        rows.add(END);
    }

    public static void main(String[] args) throws InterruptedException {
        ExportPipeline export = new ExportPipeline();
        export.customers.start();
        export.writer.start();
        export.orders.start();
        if (args.length > 0 && args[0].equals("fixed")) {
            export.fixedFinish();
        } else {
            export.buggyFinish();
        }
        export.writer.join();
        if (export.written.size() != 2) {
            throw new AssertionError("only " + export.written + " was exported");
        }
    }
}
