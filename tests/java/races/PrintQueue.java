import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;

/**
 * Missed signal: a queue signals its Condition only when it stops being empty. If two printers wait and two jobs
 * arrive before either runs, the second printer is never woken.
 */
public class PrintQueue {
    private static final Predicate<Queue<String>> BUGGY_SHOULD_SIGNAL = jobs -> jobs.size() == 1;
    private static final Predicate<Queue<String>> FIXED_SHOULD_SIGNAL = jobs -> !jobs.isEmpty();

    private final Lock lock = new ReentrantLock();
    private final Condition notEmpty = lock.newCondition();
    private final Queue<String> jobs = new ArrayDeque<>();

    void submit(String job, Predicate<Queue<String>> shouldSignal) {
        lock.lock();
        try {
            jobs.add(job);
            if (shouldSignal.test(jobs)) {
                notEmpty.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    void printOne() {
        lock.lock();
        try {
            while (jobs.isEmpty()) {
                notEmpty.awaitUninterruptibly();
            }
            jobs.remove();
        } finally {
            lock.unlock();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Predicate<Queue<String>> shouldSignal = fixed ? FIXED_SHOULD_SIGNAL : BUGGY_SHOULD_SIGNAL;
        PrintQueue queue = new PrintQueue();
        Thread office = new Thread(() -> {
            queue.submit("letter", shouldSignal);
            queue.submit("label", shouldSignal);
        }, "office");
        office.start();
        Thread laser = new Thread(queue::printOne, "laser");
        Thread inkjet = new Thread(queue::printOne, "inkjet");
        laser.start();
        inkjet.start();
        for (Thread thread : List.of(office, laser, inkjet)) {
            thread.join();
        }
        if (!queue.jobs.isEmpty()) {
            throw new AssertionError("not printed: " + queue.jobs);
        }
    }
}
