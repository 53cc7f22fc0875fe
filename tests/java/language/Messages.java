import static support.Show.*;

import java.util.List;

/** The exceptions that instructions and basic natives throw, with their messages. */
public class Messages {
    static Messages none;
    static int[][] grid = {null};
    Messages next;
    long count;

    static Messages make(int unused, String[] also) {
        return null;
    }

    static void copy(Object source, int from, Object target, int to, int length) {
        attempt(() -> System.arraycopy(source, from, target, to, length));
    }

    public static void main(String[] arguments) {
        Messages local = null;
        Object text = "text";
        int zero = arguments.length;
        show(() -> local.count);
        show(() -> none.next);
        show(() -> new Messages().next.next.count);
        attempt(() -> make(1, null).count = 4);
        show(() -> make(1, null).toString());
        show(() -> grid[zero][1]);
        show(() -> grid[0].length);
        attempt(() -> grid[0][zero] = 1);
        attempt(() -> { Object[] objects = null; objects[0] = text; });
        attempt(() -> { byte[] bytes = null; bytes[0]++; });
        attempt(() -> { List<String> list = null; list.add(1, "a"); });
        attempt(() -> { Integer boxed = null; int plain = boxed; });
        attempt(() -> { synchronized (none) { } });
        attempt(() -> { throw null; });
        attempt(() -> { throw new NullPointerException(); });
        show(() -> (zero == 0 ? none : local).count);

        show(() -> grid[1]);
        show(() -> grid[-1]);
        attempt(() -> (new long[2])[Integer.MIN_VALUE] = 1);
        show(() -> new int[zero - 1]);
        show(() -> new String[0][zero - 2]);
        show(() -> new byte[Integer.MAX_VALUE]);
        attempt(() -> ((Object[]) new Integer[1])[0] = text);
        attempt(() -> ((Object[]) new Integer[1])[1] = text);
        attempt(() -> ((Object[]) new int[1][])[0] = new long[0]);
        show(() -> (Integer) text);
        show(() -> (Messages) text);
        show(() -> (int[]) (Object) new Messages[0]);
        show(() -> (Runnable) (Object) new java.sql.Time(0));
        show(() -> new Messages().clone());
        attempt(() -> text.notify());
        attempt(() -> text.wait());
        attempt(() -> { synchronized (text) { text.wait(-1); } });
        attempt(() -> Thread.sleep(-1));
        show(() -> Thread.holdsLock(null));
        attempt(() -> missing(1, text));

        for (Object array : all(new int[3], new String[3])) {
            copy(null, 0, array, 0, 0);
            copy(text, 0, array, 0, 0);
            copy(array, 0, text, 0, 0);
            copy(array, 0, new long[3], 0, 0);
            copy(new long[3], 0, array, 0, 0);
            copy(array, -1, array, 0, 1);
            copy(array, 0, array, -1, 1);
            copy(array, 0, array, 0, -1);
            copy(array, 2, array, 0, 2);
            copy(array, 0, array, Integer.MAX_VALUE, 2);
            copy(array, 3, array, 3, 0);
        }
        String[] partly = new String[3];
        copy(all("a", 1, "c"), 0, partly, 0, 3);
        copy(new Integer[] {1}, 0, partly, 1, 1);
        copy(new int[1][1], 0, partly, 1, 1);
        show(() -> partly);
    }

    static native void missing(int number, Object object);
}
