import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Gives strands.c virtual threads to look at. */
public class Strands {
    static final int WAITING = 0x191, PARKED = 0x291, BLOCKED = 0x401, SUSPENDED = 0x100000;

    static native void listen();
    static native int counts();
    static native int state(Thread thread);
    static native void describe(Thread thread, Object lock, Thread unstarted);
    static native void describeWait(Thread waiter, Object lock);
    static native void fromInside();
    static native void prepare(Thread queued);
    static native void showStorage();
    static native int resume(Thread thread);
    static native int suspendAll(Thread spared);
    static native int resumeAll();

    static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) Thread.yield();
    }

    static void rest(Object lock) {
        synchronized (lock) {
            while (!Thread.interrupted()) LockSupport.park();
        }
    }

    static void waitOn(Object lock) {
        synchronized (lock) {
            try {
                while (true) lock.wait();
            } catch (InterruptedException e) {
                System.out.println("woken");
            }
        }
    }

    static Thread reach(int state, Thread.Builder builder, Runnable work) {
        Thread thread = builder.start(work);
        await(() -> state(thread) == state);
        return thread;
    }

    static void end(Thread... threads) throws Exception {
        for (Thread thread : threads) {
            thread.interrupt();
            thread.join();
        }
    }

    static void suspension() throws Exception {
        Thread spared = reach(PARKED, Thread.ofVirtual(), () -> rest(new Object()));
        Thread parked = reach(PARKED, Thread.ofVirtual(), () -> rest(new Object()));
        System.out.println(suspendAll(Thread.currentThread()) + " " + suspendAll(spared));
        System.out.printf("%x %x%n", state(spared), state(parked));
        Thread late = Thread.startVirtualThread(() -> System.out.println("late"));
        await(() -> (state(late) & SUSPENDED) != 0);
        System.out.println("resuming");
        int error = resumeAll();
        late.join();
        System.out.printf("%d %x%n", error, state(parked));
        end(spared, parked);
    }

    static void events() throws Exception {
        Object lock = new Object();
        listen();
        Thread owner = reach(PARKED, Thread.ofVirtual().name("owner"), () -> rest(lock));
        Thread waiter = reach(BLOCKED, Thread.ofVirtual(), () -> waitOn(lock));
        describe(owner, lock, Thread.ofVirtual().unstarted(() -> {}));
        owner.join();
        await(() -> state(waiter) == WAITING);
        Thread platform = reach(WAITING, Thread.ofPlatform(), () -> waitOn(lock));
        describeWait(platform, lock);
        end(waiter, platform);
        Thread.startVirtualThread(() -> fromInside()).join();
        System.out.printf("%x %d%n", state(owner), counts());
    }

    static volatile boolean carriersAreBusy = true;

    /** Acts on threads that have been started, while all four carriers are too busy to run them. */
    static void queued() throws Exception {
        AtomicInteger busy = new AtomicInteger();
        for (int i = 0; i < 4; i++) {
            Thread.startVirtualThread(() -> {
                busy.incrementAndGet();
                while (carriersAreBusy) Thread.onSpinWait();
            });
        }
        await(() -> busy.get() == 4);
        Thread queued = Thread.startVirtualThread(() -> showStorage());
        prepare(queued);
        System.out.printf("%x%n", state(queued));
        Thread spared = Thread.startVirtualThread(() -> {});
        Thread resumed = Thread.startVirtualThread(() -> {});
        System.out.printf("%d %x %x%n", suspendAll(spared), state(spared), state(resumed));
        System.out.printf("%d %x%n", resume(resumed), state(resumed));
        resumeAll();
        prepare(queued);
        carriersAreBusy = false;
        spared.join();
        resumed.join();
        System.out.println("resuming");
        int error = resume(queued);
        queued.join();
        System.out.printf("%d %d%n", error, counts());
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("events")) events();
        else if (args[0].equals("queued")) queued();
        else suspension();
    }
}
