/** Java calls C, which calls Java. An argument is passed down in place of 20. */
public class Dive {
    private int visits;

    public static void main(String[] args) {
        System.loadLibrary("dive");
        Dive dive = new Dive();
        int n = args.length == 0 ? 20 : Integer.parseInt(args[0]);
        try {
            int result = dive.inC(n); // enter C
            System.out.println("result " + result); // print
        } catch (IllegalArgumentException e) { // handler
            e.printStackTrace(System.out);
        }
    }

    /** One more than {@link #callback}. */
    native int inC(int n);

    int callback(int n) {
        int doubled = twice(n); // callback
        return doubled + 100; // callback returns
    }

    int twice(int n) {
        visits++; // twice
        if (n < 0) { // check
            throw new IllegalArgumentException("negative"); // throw
        }
        return n * 2;
    }

    static String join(String text, long number) {
        return text + number;
    }

    @Override
    public String toString() {
        return "visits=" + visits;
    }
}
