import java.util.function.Function;
import java.util.function.IntSupplier;

/** Lines that the compiler copies, methods that it adds, and classes that it renames. */
public class Places {
    static class Cart implements Function<String, Integer> {
        int count = 1; // initialiser

        Cart() {}

        Cart(int count) {
            this.count = count;
        }

        @Override
        public Integer apply(String word) {
            return word.length(); // apply
        }
    }

    /** Shares its name with classes of the JDK that are in use before it is loaded. */
    static class Node {
        int size() {
            return 0;
        }
    }

    static class Label {}

    static int cleaned;

    static void leave(int way) {
        try {
            if (way == 1) return;
            if (way == 3) throw new IllegalStateException();
        } finally {
            cleaned += Math.max(way, // finally
                    Math.abs(0));
        }
    }

    static void loop() {
        for (int turn = 0; turn < 3; turn++) { // header
            cleaned++; // body
        }
    }

    static void label() {
        Object member = new Label();
        cleaned++; // before local
        class Label {}
        Label local = new Label();
        cleaned++; // after local
    }

    static void block() {
        {
            class Node {}
            new Node();
        }
        cleaned++; // after block
    }

    public static void main(String[] args) {
        for (int way = 1; way <= 3; way++) {
            try {
                leave(way);
            } catch (IllegalStateException expected) {
            }
        }
        loop();
        new Cart(2);
        Function<String, Integer> cart = new Cart();
        cart.apply("one"); // call
        IntSupplier anonymous = new IntSupplier() { // after call
            public int getAsInt() {
                return new Node().size(); // anonymous
            }
        };
        anonymous.getAsInt();
        label();
        block();
    }
}
