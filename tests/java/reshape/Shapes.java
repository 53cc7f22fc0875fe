import java.io.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

/**
 * Changes the shapes of its own classes, as an agent. The second version of this file lacks the lines that end in
 * `// 1`, and has those that start with `//2`. The arguments are the folders of the two versions, and the scenes to play.
 */
public class Shapes {
    static Instrumentation instrumentation;
    static Path[] versions;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void main(String[] arguments) throws Throwable {
        versions = new Path[] {Path.of(arguments[0]), Path.of(arguments[1])};
        for (String scene : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            Shapes.class.getDeclaredMethod(scene).invoke(null);
            System.out.println(scene);
        }
    }

    static void change(int version, Class<?>... classes) throws Exception {
        ClassDefinition[] definitions = new ClassDefinition[classes.length];
        for (int i = 0; i < classes.length; i++) {
            Path file = versions[version - 1].resolve(classes[i].getName() + ".class");
            definitions[i] = new ClassDefinition(classes[i], Files.readAllBytes(file));
        }
        instrumentation.redefineClasses(definitions);
    }

    static void expect(Object actual, Object expected) {
        if (!Objects.equals(actual, expected)) throw new AssertionError(actual + " is not " + expected);
    }

    interface Action { void run() throws Throwable; }

    static void expectThrow(Class<?> type, Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            if (type.isInstance(thrown)) return;
            throw new AssertionError(thrown);
        }
        throw new AssertionError("no " + type);
    }

    static String names(Member[] members) {
        return String.join(" ", Arrays.stream(members).map(Member::getName).sorted().toList());
    }

    static class Account {
        static int opened;
        int balance;
        String owner = "Ada";
        int dropped = 7; // 1
        //2 long limit;
        //2 Object note;
        //2 byte flag;
        String show() { return owner + balance + dropped; } // 1
        //2 String show() { return owner + balance + " " + limit + note + flag; }
        void fill() {
            //2 limit = -1; note = new StringBuilder("n"); flag = 3;
        }
    }

    static class Savings extends Account implements Cloneable {
        long rate = 5;
        Account partner = this;
        Savings copy() throws Exception { return (Savings) clone(); }
    }

    static class Late extends Account { int own = 9; }

    static void fields() throws Throwable {
        Account[] accounts = new Account[2000];
        for (int i = 0; i < accounts.length; i++) (accounts[i] = i % 2 == 0 ? new Account() : new Savings()).balance = i;
        Savings savings = (Savings) accounts[1];
        int hash = savings.hashCode();
        var weak = new java.lang.ref.WeakReference<>(savings);
        VarHandle rate = MethodHandles.lookup().findVarHandle(Savings.class, "rate", long.class);
        Field balance = Account.class.getDeclaredField("balance");
        Field dropped = Account.class.getDeclaredField("dropped");
        synchronized (savings) {
            change(2, Account.class);
            expect(Thread.holdsLock(savings), true);
        }
        expect(savings.show(), "Ada1 0null0");
        for (Account account : accounts) account.fill();
        System.gc();
        for (int i = 0; i < accounts.length; i++) expect(accounts[i].show(), "Ada" + i + " -1n3");
        expect(List.of(savings.hashCode(), savings.partner, weak.get()), List.of(hash, savings, savings));
        expect(List.of((long) rate.get(savings), balance.get(savings), dropped.get(savings)), List.of(5L, 1, 7));
        expect(names(Account.class.getDeclaredFields()), "balance flag limit note opened owner");
        expect(savings.copy().show(), "Ada1 -1n3");
        Late late = new Late();
        Savings fresh = new Savings();
        late.fill();
        fresh.fill();
        expect(late.show() + late.own + fresh.show() + fresh.rate, "Ada0 -1n39Ada0 -1n35");
    }

    static final List<String> LOG = new ArrayList<>();

    static int logged(String text) {
        LOG.add(text);
        return text.length();
    }

    static class Settings {
        static int kept = logged("kept");
        //2 static final String CONSTANT = "c";
        //2 static final long SUM = kept > 5 ? kept + Other.LATER : -1;
        //2 static final Map<String, Integer> MAP = new TreeMap<>();
        //2 static final Supplier<String> TEXT = () -> "t";
        //2 static int[] squares, guarded;
        static {
            int unused = logged("block");
            kept += unused;
        }
        static {
            //2 int[] local = new int[3];
            //2 for (int i = 0; i < 3; i++) local[i] = i * i;
            //2 squares = local;
            //2 MAP.put("a", 1);
            //2 try { guarded = new int[-1]; } catch (RuntimeException e) { guarded = new int[2]; kept = 0; }
            try { logged("try"); } catch (RuntimeException e) { logged("catch"); }
        }
        static String show() { return "" + kept; } // 1
        //2 static String show() { return kept + " " + SUM + MAP + TEXT.get() + squares[2] + guarded.length; }
    }

    static class Other {
        static int first = 1;
        //2 static int LATER = logged("later");
        //2 static final int A = first++, B = first++;
        //2 static final Set<String> SEEN = new TreeSet<>();
        //2 static String deep;
        //2 static { List.of("x", "y").forEach(name -> SEEN.add(name)); outer(); }
        //2 static void outer() { inner(); }
        //2 static void inner() { deep = "deep"; }
        static String show() { return ""; } // 1
        //2 static String show() { return "" + A + B + first + SEEN + deep; }
    }

    static void statics() throws Throwable {
        Settings.kept = 100 + Other.first;
        synchronized (Settings.class) {
            change(2, Settings.class, Other.class);
        }
        System.gc();
        expect(Settings.show(), "101 106{a=1}t42");
        expect(Other.show(), "123[x, y]deep");
        expect(Settings.class.getDeclaredField("CONSTANT").get(null), "c");
        expect(LOG, List.of("kept", "block", "try", "later"));
    }

    static class Base {
        String name() { return "base"; }
        String sealed() { return "open"; }
        //2 String added() { return "base"; }
        //2 String lifted() { return "lifted"; }
        private String secret() { return "base"; } // 1
        //2 String secret() { return "base"; }
        static String gone() { return "gone"; } // 1
        String call() { return name() + " " + secret(); } // 1
        //2 String call() { return name() + " " + secret() + " " + added(); }
    }

    static class Middle extends Base {
        //2 String name() { return "middle"; }
        String sealed() { return "middle"; } // 1
        String lifted() { return "low"; } // 1
    }

    static class Leaf extends Middle {
        String own() { return "own"; }
        String added() { return "leaf"; }
        String secret() { return "leaf"; }
        String above() { return super.name(); }
    }

    static class Twig extends Base { String more() { return "more"; } }

    static String survey(Base base, Middle middle, Leaf leaf) {
        return String.join(",", base.call(), leaf.call(), leaf.above(), leaf.own(), middle.sealed(), middle.lifted());
    }

    static String callGone() {
        return Base.gone(); // 1
        //2 return null;
    }

    static void methods() throws Throwable {
        Base base = new Base();
        Middle middle = new Middle();
        Leaf leaf = new Leaf();
        String first = "base base,base base,base,own,middle,low";
        for (int i = 0; i < 10_000; i++) expect(survey(base, middle, leaf) + callGone(), first + "gone");
        MethodType text = MethodType.methodType(String.class);
        MethodHandle lifted = MethodHandles.lookup().findVirtual(Middle.class, "lifted", text);
        Method gone = Base.class.getDeclaredMethod("gone");
        change(2, Base.class, Middle.class);
        String second = "base base base,middle leaf leaf,middle,own,open,lifted";
        for (int i = 0; i < 10_000; i++) expect(survey(base, middle, leaf), second);
        expect(new Twig().call() + new Twig().more(), "base base basemore");
        expect(names(Middle.class.getDeclaredMethods()), "name");
        expectThrow(NoSuchMethodError.class, Shapes::callGone);
        expectThrow(NoSuchMethodException.class, () -> MethodHandles.lookup().findStatic(Base.class, "gone", text));
        System.gc();
        for (int i = 0; i < 20; i++) expect((String) lifted.invokeExact(middle) + gone.invoke(null), "liftedgone");
        change(1, Base.class, Middle.class);
        expect(survey(base, middle, leaf) + callGone(), first + "gone");
    }

    static class Job {
        int count = 4; // 1
        //2 static long count;
        private int helper() { return count++; } // 1
        String run(Action pause) throws Throwable { // 1
            pause.run(); // 1
            Supplier<String> text = () -> "old " + helper(); // 1
            return text.get() + count; // 1
        } // 1
        //2 synchronized String run(Action pause) { return "new " + count + Thread.holdsLock(this); }
        synchronized boolean locked(Action pause) throws Throwable { // 1
        //2 boolean locked(Action pause) throws Throwable {
            pause.run();
            return Thread.holdsLock(this);
        }
    }

    static void frames() throws Throwable {
        Job job = new Job();
        Action reshape = () -> {
            change(2, Job.class);
            System.gc();
        };
        expect(job.locked(() -> expect(job.run(reshape), "old 45")), true);
        expect(job.run(null) + job.locked(() -> {}), "new 0truefalse");
    }

    static class Lambdas {
        static List<Supplier<String>> make() {
            List<Supplier<String>> all = new ArrayList<>();
            all.add(() -> "removed"); // 1
            all.add(() -> "same");
            //2 all.add(() -> ((Supplier<String>) () -> "new inner").get());
            all.add(() -> ((Supplier<String>) () -> "inner").get());
            all.add(() -> "before the edit"); // 1
            //2 all.add(() -> "after the edit");
            all.add(() -> "last");
            //2 all.add(() -> "appended");
            return all;
        }
    }

    interface Portable extends Supplier<String>, Serializable {}

    static class Sites {
        Supplier<String> low = () -> "1", high = () -> "2", onOpen = () -> "open"; // 1
        //2 Supplier<String> low = () -> "2", high = () -> "3", onClose = () -> "close";
        static Supplier<String> grant(int level) { return () -> "read"; } // 1
        //2 static Supplier<String> grant(String role) { return () -> "admin"; }
        List<Supplier<String>> all() { return List.of(low, high, onOpen, grant(0)); } // 1
        static List<Portable> portable() { return List.of(() -> "kept"); } // 1
        //2 static List<Portable> portable() { return List.of(() -> "new", () -> "kept"); }
    }

    @SuppressWarnings("unchecked")
    static List<Supplier<String>> serialised(List<Portable> all) throws Exception {
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(all);
        return (List<Supplier<String>>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static void sites() throws Throwable {
        List<Supplier<String>> stored = new Sites().all(); // 1
        //2 List<Supplier<String>> stored = null;
        var portable = Sites.portable();
        change(2, Sites.class);
        expect(results(stored), "2,3,open,read");
        expect(results(serialised(portable)) + " " + results(serialised(Sites.portable())), "kept new,kept");
    }

    static String results(List<Supplier<String>> all) {
        return String.join(",", all.stream().map(Supplier::get).toList());
    }

    static void lambdas() throws Throwable {
        var stored = Lambdas.make();
        for (int round = 0; round < 2; round++) {
            change(2, Lambdas.class);
            System.gc();
            expect(results(stored), "removed,same,inner,after the edit,last");
            var later = Lambdas.make();
            expect(results(later), "same,new inner,inner,after the edit,last,appended");
            change(1, Lambdas.class);
            expect(results(stored), "removed,same,inner,before the edit,last");
            expect(results(later), "same,new inner,inner,before the edit,last,appended");
        }
    }

    interface Named {
        default String name() { return "default"; }
        //2 default String title() { return "title"; }
        default String greet() { return "hello " + name(); } // 1
        //2 default String greet() { return title() + " " + name(); }
    }

    static class Plain implements Runnable { // 1
        public void run() {} // 1
    //2 static class Plain implements Named, Comparable<Plain> {
        //2 public int compareTo(Plain other) { return 6; }
    }

    static class Fancy extends Plain { public String name() { return "fancy"; } }

    static class Person implements Named {}

    @SuppressWarnings("unchecked")
    static String roles(Object object) {
        return (object instanceof Runnable) + (object instanceof Named named ? named.greet() : "")
            + (object instanceof Comparable<?> ? ((Comparable<Object>) object).compareTo(object) : "");
    }

    static void interfaces() throws Throwable {
        Object fancy = new Fancy();
        Runnable held = (Runnable) fancy;
        for (int i = 0; i < 10_000; i++) expect(roles(fancy) + roles(new Person()), "truefalsehello default");
        expect(List.of(Plain.class.getGenericInterfaces()), List.of(Runnable.class));
        expectThrow(NoSuchMethodException.class, () -> Fancy.class.getMethod("title"));
        change(2, Plain.class, Named.class);
        for (int i = 0; i < 10_000; i++) expect(roles(fancy) + roles(new Person()), "falsetitle fancy6falsetitle default");
        expect(Plain.class.getGenericInterfaces()[1].getTypeName(), "java.lang.Comparable<Shapes$Plain>");
        expect(Fancy.class.getMethod("title").invoke(fancy), "title");
        expectThrow(IncompatibleClassChangeError.class, held::run);
    }

    enum Colour {
        RED,
        //2 GREEN,
    }

    static class Parent {
        String show() { return "parent"; } // 1
        //2 final String show() { return "final"; }
    }

    static class Child extends Parent {
        String show() { return "child"; } // 1
    }

    static class Moved {} // 1
    //2 static class Moved extends Parent {}

    static class Faulty {
        static int kept = 1;
        //2 static int broken = Integer.parseInt("x");
    }

    static class Partner {
        int value = 3;
        //2 long extra;
        //2 void more() {}
        String show() { return "first" + value; } // 1
        //2 String show() { return "second"; }
    }

    static void refusals() throws Throwable {
        Partner partner = new Partner();
        Parent child = new Child();
        Faulty.kept++;
        for (Class<?> refused : List.of(Colour.class, Parent.class, Moved.class, Faulty.class)) {
            Class<?> error = refused == Parent.class ? VerifyError.class : UnsupportedOperationException.class;
            expectThrow(error, () -> change(2, Partner.class, refused));
            System.gc();
            expect(partner.show() + child.show() + Faulty.kept, "first3child2");
            expect(names(Partner.class.getDeclaredFields()) + names(Partner.class.getDeclaredMethods()), "valueshow");
        }
        change(2, Partner.class);
        expect(partner.show(), "second");
    }

    static class Counter {
        //2 static final int STEP = whileCalled();
        static synchronized int next() { return 0; } // 1
        //2 static synchronized int next() { return STEP; }
    }

    static FutureTask<Integer> call;
    static String step;

    /** Takes the lock of `next` once another thread has come to call it. */
    static int whileCalled() {
        Thread caller = new Thread(call);
        caller.start();
        while (!Arrays.toString(caller.getStackTrace()).contains("callNext")) Thread.yield();
        return Counter.next() + Integer.parseInt(step);
    }

    static int callNext() { return Counter.next(); }

    static void waiting() throws Throwable {
        Counter.next();
        call = new FutureTask<>(Shapes::callNext);
        step = "x";
        expectThrow(UnsupportedOperationException.class, () -> change(2, Counter.class));
        expect(call.get(), 0);
        call = new FutureTask<>(Shapes::callNext);
        step = "7";
        change(2, Counter.class);
        expect(call.get(), 7);
    }

    static class Service {
        //2 static final int[] TABLE = table();
        //2 static int[] table() { Thread.yield(); return new int[] {1}; }
        //2 long a, b;
        //2 Object c;
        int id = 1;
        int serve() { return step(); } // 1
        private int step() { return new Service() {}.id; } // 1
        //2 int serve() { c = new Service() {}; a = b = -1; return other((Service) c); }
        //2 private int other(Service made) { return made.id * TABLE[0] + (int) made.b; }
    }

    static void load() throws Throwable {
        Service service = new Service();
        AtomicBoolean done = new AtomicBoolean();
        Semaphore served = new Semaphore(0);
        List<FutureTask<Void>> clients = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            clients.add(new FutureTask<>(() -> {
                try {
                    while (!done.get()) {
                        for (int request = 0; request < 1000; request++) expect(service.serve(), 1);
                        served.release();
                    }
                } finally {
                    served.release(1_000_000);
                }
                return null;
            }));
            new Thread(clients.get(i)).start();
        }
        try {
            for (int round = 1; round <= 20; round++) {
                served.acquire(3);
                change(1 + round % 2, Service.class);
            }
        } finally {
            done.set(true);
        }
        for (var client : clients) client.get();
    }
}
