import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/**
 * Race on a field: a download tests its listener for null and then reads the field again to call it. A dialog that
 * closes between the two reads has cleared the field.
 */
public class ProgressListener {
    private volatile IntConsumer listener;

    void buggyReport(int percent) {
        if (listener != null) {
            listener.accept(percent);
        }
    }

    void fixedReport(int percent) {
        IntConsumer current = listener;
        if (current != null) {
            current.accept(percent);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ProgressListener progress = new ProgressListener();
        IntConsumer report = args.length > 0 && args[0].equals("fixed") ? progress::fixedReport : progress::buggyReport;
        AtomicInteger bar = new AtomicInteger();
        progress.listener = bar::set;
        FutureTask<Void> download = new FutureTask<>(() -> {
            for (int percent = 25; percent <= 100; percent += 25) {
                report.accept(percent);
            }
        }, null);
        Thread dialog = new Thread(() -> progress.listener = null, "dialog");
        new Thread(download, "download").start();
        dialog.start();
        dialog.join();
        try {
            download.get();
        } catch (ExecutionException e) {
            throw new AssertionError("the download failed", e.getCause());
        }
    }
}
