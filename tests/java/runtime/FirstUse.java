import java.lang.reflect.Array;
import java.util.concurrent.CyclicBarrier;

/** Threads that race to make the first array of each of many classes, from compiled code. */
public class FirstUse extends ClassLoader {
    public static class Element {}

    static final int CLASSES = 300, THREADS = 3;

    static boolean isArrayOf(Class<?> component) {
        return Array.newInstance(component, 0).getClass().getComponentType() == component;
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = FirstUse.class.getResourceAsStream("FirstUse$Element.class").readAllBytes();
        Class<?>[] classes = new Class<?>[CLASSES];
        for (int i = 0; i < CLASSES; i++) classes[i] = new FirstUse().defineClass(null, bytes, 0, bytes.length);
        CyclicBarrier start = new CyclicBarrier(THREADS);
        int[] right = new int[THREADS];
        Thread[] threads = new Thread[THREADS];
        for (int t = 0; t < THREADS; t++) {
            int own = t;
            threads[t] = new Thread(() -> {
                try {
                    start.await();
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
                for (Class<?> type : classes) {
                    for (int dimension = 0; dimension < 40; dimension++, type = type.arrayType()) {
                        if (isArrayOf(type)) right[own]++;
                    }
                }
            });
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(java.util.Arrays.toString(right));
    }
}
