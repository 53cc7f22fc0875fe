/** Native methods that are called often enough to get compiled wrappers. */
public class Wrappers {
    static native double spread(byte a, float b, char c, double d, short e, long f, Object g, int h, Object i, boolean j,
            float k, double l, float m, double n, float o, double p, float q, long r);
    // These return their argument as it is, and so leave bits above the result's.
    static native boolean asBoolean(int bits);
    static native byte asByte(int bits);
    static native char asChar(int bits);
    static native short asShort(int bits);
    static native float half(float number);
    native Object selfOr(Object other, boolean choosesSelf);
    /** Whether the class comes as a local reference, which outlasts a frame that C leaves pushed. */
    static native boolean hasLocalClass();
    /** Makes a string, calls back, and returns that string. */
    static native String around(int turn);
    static native void flushToZero();
    static native int version();
    /** Binds version() to a function that returns 2, or unbinds all. */
    static native void rebind(boolean unbinds);
    static native void misbehave(int way);

    static final int TURNS = 20;

    static void callBack(int turn) {
        if (turn % 7 == 3) throw new IllegalStateException("turn " + turn);
        if (turn == TURNS - 1) {
            System.gc(); // last
        }
    }

    static String turn(Wrappers self, int turn) {
        int bits = turn * 0x01018180;
        Object text = turn % 2 == 0 ? null : "text";
        flushToZero();
        String results = (Double.MIN_NORMAL / (turn + 2) > 0) + " " + asBoolean(bits) + " " + asByte(bits) + " "
                + (int) asChar(bits) + " " + asShort(bits) + " " + half(turn) + " " + self.selfOr(text, false) + " "
                + (self.selfOr(text, true) == self) + " " + hasLocalClass() + " " + version() + " "
                + spread((byte) -turn, 1, '\uffff', 2, (short) -3, 1L << 40, text, turn, self, true, 3, 4, 5, 6, 7, 8, 9, -10);
        try {
            return results + " " + around(turn);
        } catch (IllegalStateException e) {
            return results + " " + e.getMessage() + " in " + e.getStackTrace()[1];
        }
    }

    public static void main(String[] arguments) {
        System.loadLibrary("wrappers");
        Wrappers self = new Wrappers();
        for (int turn = 0; turn < TURNS; turn++) {
            if (turn == 10 || turn == 15) rebind(turn == 15);
            misbehave(0);
            System.out.println(turn(self, turn));
        }
        if (arguments.length > 0) misbehave(Integer.parseInt(arguments[0]));
    }
}
