/** A thread that reads a plain field for ever, unless a debugger writes it. */
public class Spinning {
    static boolean isDone;
    static final long[] turns = new long[1];

    public static void main(String[] arguments) throws InterruptedException {
        Thread spinner = new Thread(() -> {
            while (!isDone) turns[0]++;
        });
        spinner.start();
        while (turns[0] < 1_000_000) Thread.yield();
        System.out.println("spinning");
        spinner.join();
    }
}
