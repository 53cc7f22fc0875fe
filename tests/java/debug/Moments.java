import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

/** Passes through each kind of moment at which a debugger may invoke. */
public class Moments {
    static class Late {
        static int value = 5; // initialiser
    }

    int watched;
    private static int overflows;

    /** Throws, catches and collects, as if to disturb whatever the thread was doing. */
    static int stir() {
        List<int[]> garbage = new ArrayList<>();
        try {
            garbage.add(new int[1000]);
            throw new UnsupportedOperationException();
        } catch (UnsupportedOperationException expected) {
            System.gc();
            return garbage.size();
        }
    }

    static String make() {
        return new StringBuilder("made").toString(); // make
    }

    static void overflow() {
        try {
            overflow();
        } catch (StackOverflowError error) {
            overflows++; // overflowed
        }
    }

    public static void main(String[] arguments) throws Exception {
        Moments moments = new Moments(); // start
        System.out.println(make());
        try {
            throw new IllegalStateException("in flight"); // throw
        } catch (IllegalStateException caught) {
            System.out.println(caught.getMessage());
        }
        System.out.println(Late.value);
        overflow();

        Field field = Moments.class.getDeclaredField("watched");
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);
        moments.watched = 1;
        field.setInt(moments, 2);
        MethodHandles.lookup().unreflectVarHandle(field).setVolatile(moments, 3);
        unsafe.compareAndSwapInt(moments, unsafe.objectFieldOffset(field), 3, 4);
        System.out.println(moments.watched + " " + overflows);
    }
}
