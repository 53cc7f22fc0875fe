import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;

/** Deadlock: three philosophers each pick up the left fork first, and can all wait for the right one. */
public class ThreePhilosophers {
    static final class Fork {
        int uses;
    }

    private final Fork[] forks = {new Fork(), new Fork(), new Fork()};

    void eat(int first, int second) {
        synchronized (forks[first]) {
            synchronized (forks[second]) {
                forks[first].uses++;
                forks[second].uses++;
            }
        }
    }

    void buggyDine(int seat) {
        eat(seat, (seat + 1) % forks.length);
    }

    void fixedDine(int seat) {
        int next = (seat + 1) % forks.length;
        eat(Math.min(seat, next), Math.max(seat, next));
    }

    public static void main(String[] args) throws InterruptedException {
        ThreePhilosophers table = new ThreePhilosophers();
        IntConsumer dine = args.length > 0 && args[0].equals("fixed") ? table::fixedDine : table::buggyDine;
        List<Thread> philosophers = new ArrayList<>();
        for (int i = 0; i < table.forks.length; i++) {
            int seat = i;
            philosophers.add(new Thread(() -> dine.accept(seat), "philosopher-" + seat));
        }
        philosophers.forEach(Thread::start);
        for (Thread philosopher : philosophers) {
            philosopher.join();
        }
        for (Fork fork : table.forks) {
            if (fork.uses != 2) {
                throw new AssertionError("a fork was used " + fork.uses + " times, not twice");
            }
        }
    }
}
