import java.util.Arrays;

/** One thread copies arrays of all zeros and all ones over another, which a second thread reads. */
public class Tearing {
    static volatile boolean isDone;

    public static void main(String[] arguments) throws Exception {
        for (int length : new int[] {1, 3, 9, 5000}) {
            short[] shared = new short[length], zeros = new short[length], ones = new short[length];
            Arrays.fill(ones, (short) -1);
            isDone = false;
            Thread writer = new Thread(() -> {
                while (!isDone) {
                    System.arraycopy(ones, 0, shared, 0, length);
                    System.arraycopy(zeros, 0, shared, 0, length);
                }
            });
            writer.start();
            int torn = 0;
            short[] copy = new short[length];
            for (int round = 0; round < 2_000_000 / (length + 3); round++) {
                System.arraycopy(shared, 0, copy, 0, length);
                for (short element : copy) torn += element == 0 || element == -1 ? 0 : 1;
            }
            isDone = true;
            writer.join();
            System.out.println(length + ": " + torn + " torn");
        }
    }
}
