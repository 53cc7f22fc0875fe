/** A loop that is compiled, with its callees inlined, long before anything happens in it. */
public class Hot {
    long total;

    static int square(int n, int turns) {
        if (n == turns - 1) {
            return -1; // last
        }
        return n * n;
    }

    void add(int n, int turns) {
        total += square(n, turns); // add
    }

    public static void main(String[] arguments) {
        int turns = Integer.parseInt(arguments[0]);
        Hot hot = new Hot();
        String kept = new String("kept");
        for (int i = 0; i < turns; i++) { // start
            hot.add(i, turns); // turn
        }
        System.out.println(hot.total + " " + kept);
    }
}
