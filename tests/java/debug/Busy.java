/** Threads that call tiny methods until a debugger sets {@link #done}. The argument is their number. */
public class Busy {
    static volatile boolean done;

    public static void main(String[] args) throws Exception {
        Thread[] workers = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < workers.length; i++) {
            workers[i] = new Thread(Busy::work, "worker");
        }
        for (Thread worker : workers) {
            worker.start();
        }
        for (Thread worker : workers) {
            worker.join();
        }
        System.out.println("done");
    }

    static void work() {
        for (int i = 0; !done; i++) {
            if (outer(i) != 2 * i + 2) {
                throw new AssertionError(i);
            }
        }
    }

    static int outer(int n) {
        return middle(n) + middle(n);
    }

    static int middle(int n) {
        return inner(n);
    }

    /** Compiled code stops only where it polls. The loop makes that happen in inlined frames. */
    static int inner(int n) {
        int sum = n - 2;
        for (int i = 0; i < 3; i++) {
            sum++;
        }
        return sum;
    }

    static int garbage(int n) {
        return new int[50_000].length + n;
    }
}
