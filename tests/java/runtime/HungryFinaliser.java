/** The first finaliser makes garbage while the main thread waits for it in a full heap. */
public class HungryFinaliser {
    static Object last;

    final byte[] load = new byte[100_000];

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() throws InterruptedException {
        if (last != null) return;
        Runtime runtime = Runtime.getRuntime();
        while (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() > 700_000) Thread.sleep(1);
        for (int count = 0; count < 4_000; count++) last = new byte[100];
    }

    public static void main(String[] arguments) {
        for (int count = 0; count < 500; count++) new HungryFinaliser();
        System.out.println("survived");
    }
}
