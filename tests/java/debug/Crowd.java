/** Four threads that come to one method at about the same time. An argument makes it throw. */
public class Crowd {
    public static void main(String[] args) {
        if (args.length > 0) {
            throw new IllegalStateException(args[0]);
        }
        for (int i = 0; i < 4; i++) {
            int first = 10 * i;
            new Thread(() -> {
                for (int n = first; n < first + 10; n++) {
                    visit(n);
                }
            }).start();
        }
    }

    static void visit(int n) {}

    static int same(int n) {
        return n;
    }
}
