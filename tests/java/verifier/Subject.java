import java.util.*;

/** What the mutation test damages. It has no loop, and needs nothing newer than version 49. */
public class Subject extends AbstractList<Object> implements Comparable<Object> {
    static final long SEED = 77;
    static double total;
    Object held;
    long[] wide = {1, 2};
    int count;

    Subject(Object held, boolean flag) {
        this(flag ? new StringBuilder("a") : held);
    }

    Subject(Object held) {
        this.held = held;
    }

    public Object get(int index) {
        return index == 0 ? held : wide;
    }

    public int size() {
        return modCount + count++;
    }

    public int compareTo(Object other) {
        return other instanceof Subject ? ((Subject) other).count - (super.equals(this) ? 1 : 0) : -1;
    }

    static long numbers(int a, long b, float c, double d) {
        long[][] grid = new long[2][3];
        grid[1][a] += b << a;
        total += c * d;
        byte[] bytes = {(byte) b, 2};
        switch (a) {
            case 0: return bytes[1];
            case 1: b = (long) (total = d + grid[1][1]); break;
            case 2: b = -b;
        }
        switch (bytes[0]) {
            case -100: return 1;
            case 100: return 2;
            default: return b > SEED ? b : grid.length;
        }
    }

    static int objects(Object seed) {
        Number number = seed == null ? (Number) Integer.valueOf(1) : (Number) Long.valueOf(2);
        List<Object> list = number.intValue() > 1 ? new ArrayList<>() : new LinkedList<>();
        CharSequence[] texts = new String[] {"x", null};
        try {
            list.add(texts.clone()[0]);
            return texts[1].length();
        } catch (NullPointerException | IllegalStateException e) {
            seed = e;
        }
        list.add(number);
        return seed instanceof RuntimeException ? list.size() : 0;
    }

    public static long run() {
        Subject subject = new Subject("held", true);
        Comparable<Object> comparable = subject;
        return numbers(1, SEED, 2, 3) + objects(subject.get(1)) + comparable.compareTo(subject) + subject.size();
    }
}
