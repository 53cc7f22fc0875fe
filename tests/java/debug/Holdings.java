import java.math.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Prints objects of the JDK as they describe themselves, and then holds them on a blocked thread. */
public class Holdings {
    enum Suit { CLUBS, HEARTS, SPADES }

    static class Stock extends HashMap<String, Integer> {}

    static class Queue extends ArrayList<Integer> {
        String size = "own";
    }

    static class Squares extends AbstractList<Integer> {
        public Integer get(int index) {
            return index * index;
        }

        public int size() {
            return Integer.MAX_VALUE;
        }
    }

    static Object squares = new Squares();

    static Object[] samples() {
        List<Integer> list = List.of(3, 1, 2);
        Map<Integer, Integer> map = new LinkedHashMap<>();
        list.forEach(key -> map.put(key, -key));
        ArrayDeque<Integer> ring = new ArrayDeque<>(list);
        ring.addFirst(0);
        Deque<Integer> deque = new ConcurrentLinkedDeque<>(list);
        deque.addFirst(0);
        Map<Suit, Integer> suits = new EnumMap<>(Suit.class);
        suits.put(Suit.HEARTS, null);
        Map<Integer, Integer> identities = new IdentityHashMap<>();
        identities.put(null, 1);
        Properties properties = new Properties();
        properties.putAll(map);
        return new Object[] {
            list, List.of(), List.of(1), List.of(1, 2), Set.of(1), Map.of(1, 2), Set.of(), Map.of(),
            new ArrayList<>(list), new LinkedList<>(list), new Vector<>(list), ring, deque,
            new PriorityQueue<>(list), new CopyOnWriteArraySet<>(list), Arrays.asList(1, null),
            new LinkedBlockingQueue<>(list), new LinkedBlockingDeque<>(list), new ConcurrentLinkedQueue<>(list),
            new ArrayBlockingQueue<>(5, false, list), list.subList(1, 3), new ArrayList<>(list).subList(1, 2),
            new HashSet<>(list), new LinkedHashSet<>(list), new TreeSet<>(list), new ConcurrentSkipListSet<>(list),
            map, new HashMap<>(map), new TreeMap<>(map), new ConcurrentHashMap<>(map), properties,
            new ConcurrentSkipListMap<>(map), new Hashtable<>(Map.of(1, 2)), new WeakHashMap<>(Map.of(1, 2)),
            map.keySet(), map.values(), map.entrySet(), new TreeMap<>(map).values(), suits, identities,
            new ConcurrentHashMap<>(map).keySet(), EnumSet.of(Suit.CLUBS, Suit.SPADES), new HashMap<>(),
            Collections.unmodifiableMap(Collections.synchronizedMap(map)), Collections.unmodifiableList(list),
            Collections.checkedSet(new TreeSet<>(list), Integer.class), Collections.singleton(1),
            Collections.singletonMap(1, 2), Collections.emptyList(), Collections.nCopies(2, 7),
            new StringBuilder("built"), new StringBuffer("x").append('\u0416').deleteCharAt(1), Optional.of("held"),
            Optional.empty(), new AtomicInteger(4), new AtomicBoolean(true), new AtomicReference<>(list),
            BigInteger.TEN.pow(30).negate(), new BigDecimal("-0.0150"), new BigDecimal("1e40").setScale(2),
            Map.entry(1, 2), String.class, List.class, int.class, String[].class, new java.io.File("a/b"),
        };
    }

    static void hold(Object[] samples) {
        Map<String, Integer> named = new Stock();
        named.put("plums", 7);
        List<Integer> shadowing = new Queue();
        shadowing.add(1);
        Set<Integer> anonymous = new TreeSet<>(List.of(9)) {};
        int captured = samples.length * 0 + 5;
        class Tag {
            int read() {
                return captured;
            }
        }
        Object local = new Tag();
        Object date = java.time.LocalDate.of(2020, 1, 2);
        Object thread = Thread.currentThread();
        String huge = "\u0001".repeat(1_000_000);
        Object error = new Error(huge);
        Object wide = Collections.nCopies(5000, Collections.nCopies(5000, new StringBuilder(huge)));
        synchronized (Holdings.class) {}
    }

    static void ready() {}

    public static void main(String[] args) {
        Object[] samples = samples();
        Arrays.stream(samples).forEach(System.out::println);
        Thread holder = new Thread(() -> hold(samples), "holder");
        synchronized (Holdings.class) {
            holder.start();
            while (holder.getState() != Thread.State.BLOCKED || !holder.getStackTrace()[0].getMethodName().equals("hold")) {
                Thread.yield();
            }
            ready();
        }
    }
}
