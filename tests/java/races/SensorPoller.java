/**
 * Order violation: a base class starts its thread in its constructor, so the thread can run before the subclass has
 * assigned its fields.
 */
public class SensorPoller {
    abstract static class Poller {
        final Thread thread = new Thread(this::poll, "poller");
        int reading;

        abstract void poll();
    }

    abstract static class SelfStartingPoller extends Poller {
        SelfStartingPoller() {
            thread.start();
        }
    }

    static final class Buggy extends SelfStartingPoller {
        private final int scale;

        Buggy(int scale) {
            this.scale = scale;
        }

        @Override
        void poll() {
            reading = 21 * scale;
        }
    }

    static final class Fixed extends Poller {
        private final int scale;

        private Fixed(int scale) {
            this.scale = scale;
        }

        static Poller start(int scale) {
            Poller poller = new Fixed(scale);
            poller.thread.start();
            return poller;
        }

        @Override
        void poll() {
            reading = 21 * scale;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Poller poller = args.length > 0 && args[0].equals("fixed") ? Fixed.start(10) : new Buggy(10);
        poller.thread.join();
        if (poller.reading != 210) {
            throw new AssertionError("the reading is " + poller.reading + ", not 210");
        }
    }
}
