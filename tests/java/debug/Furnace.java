/** Hot for as long as it is watched: a loop with inlined calls and caught exceptions. */
public class Furnace {
    static final IllegalStateException SPARK = new IllegalStateException();

    static int stoke(int turn) {
        if (turn % 64 == 0) {
            throw SPARK;
        }
        return turn * 3;
    }

    static int burn(int turn) {
        try {
            return stoke(turn) + 1;
        } catch (IllegalStateException e) {
            return 0;
        }
    }

    /** A check that fails deoptimises. */
    static long overheat(long turn) {
        try {
            return 1 / (turn % 8000);
        } catch (ArithmeticException e) {
            return 0;
        }
    }

    public static void main(String[] args) {
        long heat = 0;
        for (long turn = 0; turn < Long.parseLong(args[0]); turn += 1000) {
            // A builtin has no compiled code, so this call leaves the tier.
            "fuel".intern();
            heat += overheat(turn);
            for (int inner = 0; inner < 1000; inner++) {
                heat += burn(inner); // burn
            }
        }
        System.out.println(heat);
    }
}
