/** Exceptions whose handlers lie in the same method, or in one that it is inlined into. */
public class Catches {
    static class Quiet extends RuntimeException {
        Quiet() {
            super(null, null, false, false);
        }
    }

    static final class Quieter extends Quiet {}

    static final Quiet SHARED = new Quiet();
    static int tidied;

    static int refuse(int n) {
        if (n % 3 == 0) throw SHARED;
        if (n % 5 == 0) throw new Quieter();
        return n;
    }

    static int tidy(int n) {
        try {
            return refuse(n);
        } finally {
            tidied++;
        }
    }

    static synchronized int locked(int n) {
        return refuse(n);
    }

    static int inBlock(int n) {
        synchronized (SHARED) {
            return refuse(n);
        }
    }

    static long sum(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            try {
                try {
                    sum += 2L * i + tidy(i);
                    sum += locked(i + 1) + inBlock(i + 3);
                    Quieter absent = i % 7 == 0 ? null : new Quieter();
                    throw absent;
                } catch (Quieter e) {
                    sum += refuse(i / 2);
                }
            } catch (Quiet e) {
                sum = sum * 3 + (e == SHARED ? 1 : 2);
            } catch (NullPointerException e) {
                sum--;
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 2; round++) {
            long sum = sum(20_000);
            boolean holds = Thread.holdsLock(SHARED) || Thread.holdsLock(Catches.class); // warm
            System.out.println(sum);
            System.out.println(tidied);
            System.out.println(holds);
        }
    }
}
