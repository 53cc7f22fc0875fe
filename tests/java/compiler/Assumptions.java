import java.util.function.IntSupplier;

/** Proves wrong, one by one, what compiled code has taken for granted while it is running. */
public class Assumptions {
    static class Base {
        int value() {
            return 1;
        }
    }

    static class Late extends Base {
        @Override
        int value() {
            return 1000;
        }
    }

    static class Later extends Late {
        @Override
        int value() {
            return -7;
        }
    }

    static volatile Base shared = new Base();

    static Base make(String name) {
        try {
            return (Base) Class.forName("Assumptions$" + name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long overriddenInMidLoop() {
        long sum = 0;
        Base object = new Base();
        for (int i = 0; i < 400_000; i++) {
            if (i % 1000 == 0) {
                object = make(i < 300_000 ? "Base" : "Late");
            }
            sum += object.value();
        }
        return sum;
    }

    static int overriddenByAnotherThread() throws InterruptedException {
        int[] last = new int[1];
        shared = make("Late");
        var isHot = new java.util.concurrent.CountDownLatch(1);
        Thread spinner = new Thread(() -> {
            for (long i = 0; (last[0] = ((Late) shared).value()) == 1000; i++) {
                if (i % 300_000 == 299_999) {
                    isHot.countDown();
                }
            }
        });
        spinner.start();
        isHot.await();
        shared = make("Later");
        spinner.join();
        return last[0];
    }

    static long otherReceivers() {
        IntSupplier[] suppliers = {() -> 1, () -> 20, () -> 300, () -> 4000, () -> 50000};
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++) {
            sum += suppliers[i % (1 + i / 200_000)].getAsInt();
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(overriddenInMidLoop());
        System.out.println(overriddenByAnotherThread());
        System.out.println(otherReceivers());
    }
}
