/** One virtual thread whose frames are thawed often enough to be compiled from after their calls. */
public class Resumed {
    static final int LAST = 300;
    static int marks;

    static int pause(int value) {
        Thread.yield();
        return value + 1;
    }

    static long mark(int round) {
        if (round == LAST) {
            marks++; // last
        }
        return round;
    }

    /** It is thawed with operands of each size below its calls, and in the middle of nested loops. */
    static long mix(int round, String text) {
        long total = 3L * round + pause(round) * (0.5 < round ? text.length() : 2);
        for (int outer = 0; outer < 3; outer++) {
            for (int inner = 0; inner < 4; inner++) {
                switch ((round + inner) % 4) {
                    case 0 -> total += text.concat(Integer.toString(pause(inner))).hashCode();
                    case 1 -> total ^= (long) (1.5 * outer + pause(outer));
                    case 2 -> {
                        if (pause(round) % 3 == 0) continue;
                        total++;
                    }
                    default -> total *= 3;
                }
            }
        }
        try {
            return total + 100 / (pause(round) % 5);
        } catch (ArithmeticException e) {
            return -total;
        } finally {
            marks += pause(0) - 1;
        }
    }

    static long round(int round) {
        long total = mix(round, "text");
        return total + mark(round); // marking
    }

    public static void main(String[] arguments) throws Exception {
        Thread.ofVirtual().start(() -> {
            long total = 0;
            for (int round = 0; round <= LAST; round++) {
                total = total * 31 + round(round);
            }
            System.out.println(total + " " + marks);
        }).join();
    }
}
