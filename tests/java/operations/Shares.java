/** Spends its time in known places, until its profiler has had enough of it. */
public class Shares {
    static long state = 1;

    static native void inC(int rounds);

    /** It has no loop and no call, and so no safepoint. */
    static long straight(long x) {
        x = (x ^ x >>> 7) % 1_000_003 * 0x9E3779B97F4A7C15L;
        x = (x ^ x >>> 9) % 1_000_033 * 0x9E3779B97F4A7C15L;
        x = (x ^ x >>> 11) % 1_000_037 * 0x9E3779B97F4A7C15L;
        return (x ^ x >>> 13) % 1_000_039 + 1;
    }

    static void loop(int rounds) {
        long x = state;
        for (int i = 0; i < rounds; i++) {
            x = straight(x);
        }
        state = x;
    }

    static void calledFromC() {
        loop(20_000);
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("shares");
        Thread sleeper = new Thread(java.util.concurrent.locks.LockSupport::park);
        sleeper.setDaemon(true);
        sleeper.start();
        System.out.println(ProcessHandle.current().pid());
        for (long round = Long.parseLong(arguments[0]); round > 0; round--) {
            loop(20_000);
            inC(200_000);
        }
    }
}
