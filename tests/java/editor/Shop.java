import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

public class Shop {
    record Item(String name, int price) {}

    static int opened = 1;
    int total;

    static int twice(int n) {
        return 2 * n; // twice
    }

    static int half(int n) {
        return n / 2; // half
    }

    void add(Item item) {
        total += item.price(); // write
    }

    public static void main(String[] arguments) throws Exception {
        List<Item> items = new ArrayList<>(List.of(new Item("tea", 3), new Item("jam", 5), new Item("pie", 9))); // first
        Map<String, Integer> stock = new LinkedHashMap<>(Map.of("tea", 7));
        int[] shelf = new int[50_000];
        shelf[49_999] = 42;
        List<Long> sales = new ArrayList<>(List.of(1L, 2L)) { int day = 1; };
        Shop other = new Shop();
        Shop cart = new Shop();
        for (Item item : items) {
            other.add(item);
            cart.add(item); // add
        }
        int odd = half(twice(cart.total) + 1); // calls
        try {
            Class.forName("java.util.zip.CRC32");
            Integer.parseInt("x"); // parse
        } catch (NumberFormatException expected) {
            System.out.println(String.join(" ", arguments) + " " + odd + " " + System.getenv("SHOP")); // print
        }
        System.exit(4);
    }
}
