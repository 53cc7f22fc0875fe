import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Trusted sleep: a health check is scheduled 60 ms after a service's start, on the belief that it is up by then. */
public class StaggeredStart {
    private final ScheduledExecutorService scheduler = Executors.newScheduledThreadPool(2);
    private volatile boolean listening;

    void startService() {
        listening = true;
    }

    Future<Boolean> buggyLaunch() {
        Callable<Boolean> check = () -> listening;
        scheduler.execute(this::startService);
        return scheduler.schedule(check, 60, TimeUnit.MILLISECONDS);
    }

    Future<Boolean> fixedLaunch() {
        Future<?> started = scheduler.submit(this::startService);
        return scheduler.submit(() -> {
            started.get();
            return listening;
        });
    }

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        StaggeredStart node = new StaggeredStart();
        Future<Boolean> healthy = args.length > 0 && args[0].equals("fixed") ? node.fixedLaunch() : node.buggyLaunch();
        try {
            if (!healthy.get()) {
                throw new AssertionError("the service was checked before it was up");
            }
        } finally {
            node.scheduler.shutdown();
        }
    }
}
