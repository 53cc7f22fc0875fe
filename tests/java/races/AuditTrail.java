import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Race in a collection: two request handlers append to one ArrayList, and one entry can overwrite the other. */
public class AuditTrail {
    static List<String> buggyTrail() {
        return new ArrayList<>();
    }

    static List<String> fixedTrail() {
        return Collections.synchronizedList(new ArrayList<>());
    }

    public static void main(String[] args) throws InterruptedException {
        List<String> trail = args.length > 0 && args[0].equals("fixed") ? fixedTrail() : buggyTrail();
        trail.add("started");
        ExecutorService handlers = Executors.newFixedThreadPool(2);
        Future<?> login = handlers.submit(() -> trail.add("login"));
        Future<?> upload = handlers.submit(() -> trail.add("upload"));
        handlers.shutdown();
        try {
            login.get();
            upload.get();
        } catch (ExecutionException e) {
            throw new AssertionError("a handler failed", e.getCause());
        }
        if (!trail.containsAll(List.of("started", "login", "upload"))) {
            throw new AssertionError("an entry is missing from " + trail);
        }
    }
}
