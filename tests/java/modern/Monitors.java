import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** Far more virtual threads than carriers hold, enter and wait on monitors. */
public class Monitors {
    static final Object LOCK = new int[0], OTHER = new long[0];
    static int turn;

    interface Body {
        void run() throws Exception;
    }

    static Thread start(String name, Body body) {
        return Thread.ofVirtual().name(name).start(() -> {
            try {
                body.run();
            } catch (Exception e) {
                System.out.println(name + " " + e.getClass() + " " + Thread.interrupted());
            }
        });
    }

    static Thread startUntil(Thread.State state, String name, Body body) {
        Thread thread = start(name, body);
        while (thread.getState() != state) Thread.yield();
        return thread;
    }

    /** Each waits for its turn, and the first is started last. */
    static void takeTurns(int count) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = count - 1; i >= 0; i--) {
            int mine = i;
            threads.add(start("turn", () -> {
                synchronized (LOCK) {
                    while (turn != mine) LOCK.wait(mine % 3);
                    Thread.yield();
                    turn++;
                    LOCK.notifyAll();
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        System.out.println(turn);
    }

    static void printDump() throws Exception {
        Path file = Files.createTempDirectory("monitors").resolve("dump");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Arrays.stream(Files.readString(file).split("\n\n"))
                .filter(entry -> entry.contains("\"dumped "))
                .map(entry -> entry.replaceAll("#\\d+ |:\\d+(?=\\))| \\d{4}-\\S+|@\\p{XDigit}+|\n *at (?!Monitors\\.lambda).*", ""))
                // HotSpot shows the monitor of an unmounted wait as still locked.
                .map(entry -> entry.replaceAll("\n.*<\\[J>", ""))
                .sorted()
                .forEach(System.out::println);
        Files.delete(file);
        Files.delete(file.getParent());
    }

    public static void main(String[] arguments) throws Exception {
        takeTurns(Integer.parseInt(arguments[0]));
        CountDownLatch released = new CountDownLatch(1);
        Thread owner = startUntil(Thread.State.WAITING, "dumped owner", () -> {
            synchronized (LOCK) {
                released.await();
            }
        });
        System.out.println(owner.getStackTrace()[0]);
        Thread entering = startUntil(Thread.State.BLOCKED, "dumped entering", () -> {
            synchronized (LOCK) {
                System.out.println("entered");
            }
        });
        Thread waiting = startUntil(Thread.State.TIMED_WAITING, "dumped waiting", () -> {
            synchronized (OTHER) {
                OTHER.wait(Long.MAX_VALUE);
            }
        });
        printDump();
        waiting.interrupt();
        waiting.join();
        released.countDown();
        owner.join();
        entering.join();
    }
}
