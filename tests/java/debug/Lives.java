/** One thread that has ended, and one that is yet to start. */
public class Lives {
    static Thread ended = new Thread(() -> {});
    static Thread unstarted = new Thread(() -> System.out.println("ran"));

    public static void main(String[] arguments) throws Exception {
        ended.start();
        ended.join();
        System.out.println("first"); // first
        unstarted.start(); // second
        unstarted.join(); // started
    }
}
