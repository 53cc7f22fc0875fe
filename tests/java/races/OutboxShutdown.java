import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Trusted sleep: an outbox gives its sender 80 ms to drain, and then discards whatever is still queued. */
public class OutboxShutdown {
    private final ExecutorService sender = Executors.newSingleThreadExecutor();
    private final Queue<String> sent = new ConcurrentLinkedQueue<>();

    void post(String message) {
        sender.execute(() -> sent.add(message));
    }

    void buggyClose() throws InterruptedException {
        Thread.sleep(80);
        sender.shutdownNow();
        sender.awaitTermination(1, TimeUnit.DAYS);
    }

    void fixedClose() throws InterruptedException {
        sender.shutdown();
        sender.awaitTermination(1, TimeUnit.DAYS);
    }

    public static void main(String[] args) throws InterruptedException {
        OutboxShutdown outbox = new OutboxShutdown();
        List<String> messages = List.of("welcome", "receipt", "reminder");
        messages.forEach(outbox::post);
        if (args.length > 0 && args[0].equals("fixed")) {
            outbox.fixedClose();
        } else {
            outbox.buggyClose();
        }
        if (!outbox.sent.containsAll(messages)) {
            throw new AssertionError("only " + outbox.sent + " was sent");
        }
    }
}
