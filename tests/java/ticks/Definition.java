/** Each iteration makes two ticks: its backward jump, and the entry to the method that has two calls. */
public class Definition {
    static void noCalls() {}

    static void oneCall() {
        noCalls();
    }

    static void twoCalls() {
        oneCall();
        noCalls();
    }

    public static void main(String[] arguments) {
        for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
            twoCalls();
        }
    }
}
