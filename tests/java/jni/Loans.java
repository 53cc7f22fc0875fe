import java.util.Arrays;

/** What the VM lends to C: local references, and the memory of arrays and strings. */
public class Loans {
    /** How many different references C gets as it makes and deletes many, out of order. */
    static native int distinctReferences(Object object);
    static native void shiftInPlace(int[] from, int[] to);
    /** Stores a one at index 0, releases in this mode, and gives isCopy if it asks for that. */
    static native boolean storeAndRelease(int[] array, int mode, boolean asks);
    static native void commitAndGoOn(int[] array);
    static native boolean readTwice(String text);

    static final int COMMIT = 1;
    static final int ABORT = 2;

    public static void main(String[] arguments) {
        System.loadLibrary("loans");
        System.out.println(distinctReferences("text") < 100);
        for (int length : new int[] {4, 4 << 20}) {
            int[] array = new int[length];
            array[0] = 7;
            shiftInPlace(array, array);
            System.out.println(Arrays.toString(Arrays.copyOf(array, 4)));
            for (int mode : new int[] {0, ABORT}) {
                array = new int[length];
                boolean isLost = storeAndRelease(array, mode, true) && mode == ABORT;
                System.out.println(array[0] == (isLost ? 0 : 1));
            }
            for (int mode : new int[] {0, COMMIT, ABORT}) {
                array = new int[length];
                storeAndRelease(array, mode, false);
                System.out.println(array[0]);
            }
            array = new int[length];
            commitAndGoOn(array);
            System.out.println(array[0] + " " + array[1]);
        }
        System.out.println(readTwice("narrow") + " " + readTwice("wide \u20ac"));
    }
}
