/** Moments at which the order of an event and the VM's own work can be seen. */
public class Edges {
    static class Lazy {
        static int value = 3;
    }

    static Edges instance = new Edges();
    static int[] numbers = {};

    static synchronized void locked() {
        instance.hashCode(); // inside
    }

    public static void main(String[] arguments) {
        // This links the class, and does not initialise it.
        Lazy.class.getDeclaredFields();
        locked(); // call
        System.out.println(Lazy.value); // read
    }
}
