import java.util.function.IntSupplier;

/** Race on a field: two desks increment the next ticket number without a lock, so both can issue the same one. */
public class TicketCounter {
    static final class Buggy implements IntSupplier {
        private int next = 1;

        @Override
        public int getAsInt() {
            return next++;
        }
    }

    static final class Fixed implements IntSupplier {
        private int next = 1;

        @Override
        public synchronized int getAsInt() {
            return next++;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        IntSupplier counter = args.length > 0 && args[0].equals("fixed") ? new Fixed() : new Buggy();
        int[] tickets = new int[2];
        Thread front = new Thread(() -> tickets[0] = counter.getAsInt(), "front-desk");
        Thread side = new Thread(() -> tickets[1] = counter.getAsInt(), "side-desk");
        front.start();
        side.start();
        front.join();
        side.join();
        if (tickets[0] == tickets[1]) {
            throw new AssertionError("ticket " + tickets[0] + " was issued twice");
        }
    }
}
