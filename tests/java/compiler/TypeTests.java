import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.RandomAccess;

/** Type tests that are branched on, stored and followed by casts, and arguments of each kind in calls that are not inlined. */
public class TypeTests {
    static final Object[] OBJECTS = {
        null, "text", new StringBuilder("built"), 7, 8L, new int[2], new String[3], new Object[4], new ArrayList<>(List.of(1)),
        new Object(),
    };

    static int classify(Object object) {
        if (object instanceof String text) return text.length();
        if (!(object instanceof Serializable)) return object == null ? -1 : -2;
        if (object instanceof Number && !(object instanceof Long)) return ((Number) object).intValue();
        if (object instanceof CharSequence[] texts) return 10 + texts.length;
        if (object instanceof Object[] || object instanceof RandomAccess) return 20 + (object instanceof List<?> list ? list.size() : 0);
        boolean isText = object instanceof CharSequence;
        return isText ? ((CharSequence) object).charAt(0) : ((int[]) object).length;
    }

    /** The test is a loop's backward jump. */
    static int skipTexts(int index) {
        do index++; while (OBJECTS[index] instanceof CharSequence);
        return index;
    }

    static double wide(double first, int depth) {
        return depth == 0 ? first : wide(first * 1.5, depth - 1) + narrow(-0.25f, (byte) -depth, depth - 1);
    }

    static double narrow(float first, byte second, int depth) {
        return depth == 0 ? first + second : narrow(first - 1, second, depth - 1) + split(-depth, 1L << 40, depth - 1);
    }

    static long split(int first, long second, int depth) {
        return depth == 0 ? first + second : split(first - 1, second + first, depth - 1);
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 20; round++) {
            for (Object object : OBJECTS) {
                try {
                    System.out.print(classify(object) + " ");
                } catch (ClassCastException refused) {
                    System.out.print("refused ");
                }
            }
            System.out.println(skipTexts(round % 8) + " " + wide(round, 6));
        }
    }
}
