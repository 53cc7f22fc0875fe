import static support.Show.*;

import static java.lang.invoke.MethodType.methodType;

import java.io.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.function.*;

/** Method handles, variable handles, call sites, lambdas and hidden classes. */
public class Handles {
    static long total;
    volatile int count;
    String label = "label";

    static class Child extends Handles {
        @Override public String toString() { return "child"; }
    }

    public static class Template implements Supplier<Object> {
        public Object get() {
            try {
                return all(secret(), MethodHandles.classData(MethodHandles.lookup(), "_", String.class), getClass().isHidden());
            } catch (IllegalAccessException refused) {
                return refused;
            }
        }
    }

    static Class<?> hiddenTemplate() throws Exception {
        byte[] bytes = Handles.class.getResourceAsStream("Handles$Template.class").readAllBytes();
        return MethodHandles.lookup().defineHiddenClassWithClassData(bytes, "data", true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
    }

    private static String secret() { return "secret"; }

    @Override public String toString() { return "parent"; }

    static double mix(byte b, long l, Object o, float f, double d) { return b + l + f + d + o.hashCode(); }

    public static void main(String[] arguments) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle mix = lookup.findStatic(Handles.class, "mix",
                methodType(double.class, byte.class, long.class, Object.class, float.class, double.class));
        MethodHandle size = lookup.findVirtual(List.class, "size", methodType(int.class));
        MethodType text = methodType(String.class);
        show(() -> (double) mix.invokeExact((byte) 1, 1L << 40, (Object) "a", 0.5f, 0.25));
        show(() -> all(mix.invoke((byte) 1, 2, 3, 4, 5), mix.invokeWithArguments((byte) 1, 2, 3, 4, 5)));
        show(() -> (int) mix.invokeExact());
        show(() -> MethodHandles.insertArguments(mix, 0, (byte) 2, 3L).invoke("b", 1, 1));
        show(() -> all(size.invoke(List.of(1, 2)), size.invoke(new ArrayList<>())));
        show(() -> size.invoke((List<?>) null));
        show(() -> size.invoke((Object) "no list"));
        show(() -> lookup.findVirtual(Handles.class, "toString", text).invoke(new Child()));
        show(() -> lookup.findSpecial(Handles.class, "toString", text, Handles.class).invoke(new Child()));
        show(() -> lookup.findConstructor(StringBuilder.class, methodType(void.class, String.class)).invoke("made"));
        show(() -> MethodHandles.publicLookup().findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[] {4}));
        show(() -> hiddenTemplate().getDeclaringClass());
        show(() -> lookup.findGetter(Handles.class, "label", String.class).invoke(new Handles()));
        show(() -> { lookup.findStaticSetter(Handles.class, "total", long.class).invoke(9); return total; });
        show(() -> lookup.unreflect(Handles.class.getDeclaredMethod("secret")).invoke());
        show(() -> lookup.revealDirect(size));
        show(() -> lookup.findStatic(Class.class, "forName", methodType(Class.class, String.class)).invoke("Handles$Child"));
        show(() -> lookup.findStatic(Handles.class, "absent", text));
        show(() -> lookup.findStatic(Handles.class, "toString", text));
        show(() -> lookup.findGetter(Handles.class, "absent", int.class));
        show(() -> lookup.findGetter(String.class, "hash", int.class));
        show(() -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(size, (Object) all()));
        show(() -> MethodHandles.catchException(MethodHandles.throwException(String.class, IOException.class), IOException.class,
                lookup.findVirtual(IOException.class, "getMessage", text)).invoke(new IOException("caught")));

        MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 1));
        MethodHandle invoker = site.dynamicInvoker();
        show(() -> {
            // Enough calls for the JDK to customise the handle's lambda form.
            int sum = 0;
            for (int i = 0; i < 400; i++) {
                sum += (int) invoker.invokeExact();
                if (i == 300) site.setTarget(MethodHandles.constant(int.class, 1000));
            }
            return sum;
        });

        VarHandle count = lookup.findVarHandle(Handles.class, "count", int.class);
        VarHandle element = MethodHandles.arrayElementVarHandle(short[].class);
        Handles it = new Handles();
        show(() -> all(count.compareAndSet(it, 0, 5), count.compareAndSet(it, 0, 6), count.getAndAdd(it, 2), it.count));
        show(() -> { short[] shorts = {1, 2}; element.getAndBitwiseOr(shorts, 1, (short) 4); return shorts; });
        show(() -> element.get(new short[1], 1));
        show(() -> MethodHandles.byteArrayViewVarHandle(int[].class, java.nio.ByteOrder.BIG_ENDIAN).get(new byte[] {0, 1, 2, 3, 4}, 1));

        show(() -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject((IntSupplier & Serializable) () -> arguments.length + 3);
            return ((IntSupplier) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).getAsInt();
        });
        Class<?> hidden = hiddenTemplate();
        show(() -> all(hidden, hidden.getNestHost(), hidden.getCanonicalName(), hidden.arrayType().getName()));
        show(() -> ((Supplier<?>) hidden.getConstructor().newInstance()).get());
        show(() -> Class.forName(hidden.getName()));
    }
}
