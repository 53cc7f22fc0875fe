import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Missed signal: a migration announces its end with notify in place of notifyAll. If two queries are waiting by then,
 * one is never woken.
 */
public class SchemaGate {
    private int version;

    synchronized void buggyMigrate() {
        version = 7;
        notify();
    }

    synchronized void fixedMigrate() {
        version = 7;
        notifyAll();
    }

    synchronized int awaitVersion() throws InterruptedException {
        while (version == 0) {
            wait();
        }
        return version;
    }

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        SchemaGate gate = new SchemaGate();
        Runnable migrate = args.length > 0 && args[0].equals("fixed") ? gate::fixedMigrate : gate::buggyMigrate;
        ExecutorService pool = Executors.newFixedThreadPool(3);
        pool.execute(migrate);
        Callable<Integer> query = gate::awaitVersion;
        Future<Integer> first = pool.submit(query);
        Future<Integer> second = pool.submit(query);
        pool.shutdown();
        if (first.get() != 7 || second.get() != 7) {
            throw new AssertionError("a query ran on the old schema");
        }
    }
}
