/** A virtual thread writes a field between two waits. */
public class Relay {
    static int baton;

    static void carry() {
        int leg = 1;
        Thread.yield(); // yield
        baton = leg; // write
    }

    public static void main(String[] arguments) throws Exception {
        Thread.ofVirtual().name("runner").start(Relay::carry).join();
        System.out.println(baton); // print
    }
}
