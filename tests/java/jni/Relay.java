import java.util.Arrays;

/** C holds local and global references and array elements while Java allocates below it. */
public class Relay {
    public static void main(String[] args) {
        System.loadLibrary("relay");
        for (int round = 0; round < 20; round++) {
            int[] numbers = {round, 0};
            Object[] kept = inC("round " + round, numbers, 4);
            System.out.println(Arrays.deepToString(kept) + Arrays.toString(numbers));
        }
    }

    /** Returns the label, the previous call's label, a new string and the callback's result. */
    static native Object[] inC(String label, int[] numbers, int depth);

    static Object callback(String label, int depth) {
        StringBuilder garbage = new StringBuilder();
        for (int i = 0; i < 50; i++) {
            garbage.append(Integer.toString(i));
        }
        return depth == 0 ? garbage.length() : inC(label + "+", new int[] {depth, 0}, depth - 1);
    }
}
