/** Asks for a full collection at every level to which eden can be filled, with survivors beside it. */
public class Brimful {
    static volatile Object sink;

    public static void main(String[] arguments) {
        long sum = 0;
        for (int kibibytes = 0; kibibytes < 3000; kibibytes += 8) {
            int[] survivor = {kibibytes};
            for (int i = 0; i < kibibytes; i++) {
                sink = new byte[1008];
            }
            System.gc();
            sum += survivor[0];
        }
        System.out.println(sum);
    }
}
