/** Makes objects for several heaps, faster than their finalisers run. */
public class Finalised {
    final byte[] load = new byte[100_000];

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() throws InterruptedException {
        Thread.sleep(1);
    }

    public static void main(String[] arguments) {
        for (int count = 0; count < 500; count++) new Finalised();
        System.out.println("survived");
    }
}
