import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Atomicity violation: a server compares an atomic count with its limit and then increments it. With two licences,
 * three clients can all get one.
 */
public class LicenceLimit {
    private static final int LICENCES = 2;

    private final AtomicInteger inUse = new AtomicInteger();

    void buggyCheckOut() {
        if (inUse.get() < LICENCES) {
            inUse.incrementAndGet();
        }
    }

    void fixedCheckOut() {
        inUse.updateAndGet(count -> count < LICENCES ? count + 1 : count);
    }

    public static void main(String[] args) throws InterruptedException {
        LicenceLimit server = new LicenceLimit();
        Runnable checkOut = args.length > 0 && args[0].equals("fixed") ? server::fixedCheckOut : server::buggyCheckOut;
        List<Thread> clients = new ArrayList<>();
        for (int i = 1; i <= 3; i++) {
            Thread client = new Thread(checkOut, "client-" + i);
            clients.add(client);
            client.start();
        }
        for (Thread client : clients) {
            client.join();
        }
        if (server.inUse.get() != LICENCES) {
            throw new AssertionError(server.inUse + " licences are in use, of " + LICENCES);
        }
    }
}
