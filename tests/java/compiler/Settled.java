/** Hot code that has folded a constant, replaced a method of the JDK, and never written a field. */
public class Settled {
    static final int STEP = Integer.parseInt("1");
    static int cold;

    static long sum(int turns, boolean writes) {
        long sum = 0;
        for (int i = 0; i < turns; i++) {
            sum += STEP + Long.numberOfLeadingZeros(-1L - i);
            if (writes && i == turns - 5) {
                cold = i; // write
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 100; i++) {
            sum(1000, false);
        }
        System.out.println(sum(100_000, true)); // warm
    }
}
