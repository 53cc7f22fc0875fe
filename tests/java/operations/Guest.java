/** Called by host.c, which has created the VM. */
public class Guest {
    static native int inHost(int depth);

    static native boolean findsThisVm(String library);

    static int enter(int depth) {
        System.out.println(Thread.currentThread().getName() + " at depth " + depth); // entered
        return depth == 0 ? 1 : 1 + inHost(depth - 1);
    }

    static void leaveWorkBehind() {
        if (Boolean.getBoolean("exits")) {
            System.exit(7);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook runs")));
        new Thread(() -> System.out.println("the worker ends")).start();
    }

    static void nameVendor() {
        System.err.println(System.getProperty("java.vm.vendor"));
    }

    public static void main(String[] arguments) {
        System.loadLibrary("host");
        System.out.println(findsThisVm(System.getProperty("java.home") + "/lib/server/libjvm.so"));
    }
}
