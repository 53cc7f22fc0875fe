/** Variables that share a slot, stores that change nothing, and places that look alike. */
public class Slots {
    static class Lazy {
        static {
            int unrelated = 99;
            System.setProperty("unrelated", "" + unrelated);
        }

        static void spell() {
            {
                int number = 1;
                number++;
            }
            char letter = 'a';
            letter++;
            System.out.println(letter); // letter
        }
    }

    static int climb(int n) {
        if (n == 0) return 0; // bottom
        int below = climb(n - 1);
        return below + 1; // climb
    }

    static void drop(Object brief) {}

    public static void main(String[] arguments) throws Exception {
        drop(new Object());
        System.gc();
        Lazy.spell();
        Object[] names = new String[] {"kept"};
        System.arraycopy(new String[] {"kept"}, 0, names, 0, 1); // copy
        try {
            names[0] = 7;
        } catch (ArrayStoreException expected) {
            climb(40); // refused
        }
        Thread nameless = new Thread(() -> {
            names[0] = "late"; // nameless
        }, "");
        nameless.start();
        nameless.join();
    }
}
