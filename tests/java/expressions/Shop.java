import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.stream.*;
import static java.util.stream.Collectors.*;

/** The names that the lists of expressions use. A test puts the expressions in, one `show` for each. */
public class Shop {
    enum Size { SMALL, LARGE }
    record Item(String name, int price, Size size) {}
    record Pair<A, B>(A first, B second) {}
    static class Animal { String sound() { return "..."; } }
    static class Dog extends Animal { @Override String sound() { return "woof"; } }
    static class NeverLoaded {}
    interface Rule { boolean allows(int n); default Rule opposite() { return n -> !allows(n); } }
    static class Base { String who(int n) { return "base" + n; } }

    static final int TEN = 10;
    private static int total;
    private int secret = 7;
    private NeverLoaded absent;

    private String shout(String word) { return word + "!"; }
    static NeverLoaded unused(NeverLoaded argument) { return argument; }
    static String kind(Animal animal) { return "animal"; }
    static String kind(Dog dog) { return "dog"; }
    static String f(int x) { return "int"; }
    static String f(long x) { return "long"; }
    static String f(Object x) { return "Object"; }
    static String f(String x) { return "String"; }
    static String run(Runnable task) { task.run(); return "Runnable"; }
    static String run(Supplier<?> task) { return "Supplier " + task.get(); }
    static String get(IntSupplier task) { return "IntSupplier"; }
    static String get(Supplier<String> task) { return "Supplier"; }
    static boolean test(Rule rule, int n) { return rule.opposite().allows(n); }
    static void nothing() {}

    class Till extends Base {
        private int count;
        class Receipt { int seen = count + secret; }

        @Override String who(int n) { return "till" + n; }
        int next() { return ++count; }

        void serve(List<String> words, int least) {
            List<Item> items = List.of(
                new Item("tea", 4, Size.SMALL), new Item("pot", 30, Size.LARGE), new Item("cup", 4, Size.SMALL));
            Map<String, Integer> stock = new TreeMap<>(Map.of("tea", 1000, "pot", 0));
            Map<String, Double> rates = Map.of("tea", 0.5);
            List<Animal> animals = List.of(new Animal(), new Dog());
            List<Object> mixed = Arrays.asList(1, "two", 3.0, null);
            int[] numbers = {3, 1, 2};
            Object any = items.get(1);
            Pair<Item, Object> pair = new Pair<>(items.get(0), "x");
            Size size = Size.LARGE;
            String none = null;
            Rule even = n -> n % 2 == 0;
            Receipt receipt = new Receipt();
            double half = 0.5;
            long big = 1L << 40;
            int i = 1; byte b = 127; char c = 'a'; Integer boxed = 1000; String text = "t";
            Function<String, Integer> measure = null;
            ready();
            // EXPRESSIONS
        }
    }

    static void ready() {}
    static void show(String type, Object value) { System.out.println(type + " " + value); }
    static void show(boolean x) { show("boolean", x); }
    static void show(byte x) { show("byte", x); }
    static void show(char x) { show("char", x); }
    static void show(int x) { show("int", x); }
    static void show(long x) { show("long", x); }
    static void show(float x) { show("float", x); }
    static void show(double x) { show("double", x); }
    static void show(Object x) { show(x.getClass().getName(), x); }

    public static void main(String[] args) {
        new Shop().new Till().serve(new ArrayList<>(List.of("pear", "fig", "lemon")), 3);
    }
}
