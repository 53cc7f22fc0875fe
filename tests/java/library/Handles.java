import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Method handles of every kind, and the var handles and buffers that rest on Unsafe. */
public class Handles {
    interface Named {
        default String name() { return "default"; }
        private String secret() { return "secret"; }
    }

    static class Plain implements Named {
        static long total = 5;
        final int fixed = 1;
        byte small;
        int number;
        double real;
        Object thing;

        @Override
        public String toString() { return "plain"; }
    }

    interface Attempt {
        Object run() throws Throwable;
    }

    static void show(Attempt attempt) {
        try {
            System.out.println(attempt.run());
        } catch (Throwable e) {
            System.out.println(e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Throwable {
        methods(MethodHandles.lookup(), new Plain());
        fields(MethodHandles.lookup(), new Plain());
        memory();
        fromOutside(MethodHandles.publicLookup());
    }

    public static class Open {
        public int number = 7;

        @Override
        public String toString() { return "open"; }
    }

    static void fromOutside(MethodHandles.Lookup lookup) {
        var text = methodType(String.class);
        show(() -> lookup.findConstructor(Open.class, methodType(void.class)).invoke());
        show(() -> lookup.findVirtual(Open.class, "toString", text).invoke(new Open()));
        show(() -> lookup.findVarHandle(Open.class, "number", int.class).get(new Open()));
        show(() -> lookup.findVirtual(java.sql.Date.class, "toString", text));
        show(() -> lookup.findVirtual(Plain.class, "toString", text));
    }

    static void methods(MethodHandles.Lookup lookup, Plain plain) throws Throwable {
        var text = methodType(String.class);
        show(() -> lookup.findVirtual(Object.class, "toString", text).invoke(plain));
        show(() -> lookup.findVirtual(Named.class, "toString", text).invoke(plain));
        show(() -> lookup.findVirtual(Named.class, "name", text).invoke(plain));
        show(() -> lookup.findVirtual(Named.class, "secret", text).invoke(plain));
        show(() -> lookup.revealDirect(lookup.findVirtual(Plain.class, "name", text)));
        show(() -> lookup.unreflect(List.class.getMethod("size")).invoke(List.of(1, 2)));
        show(() -> lookup.findConstructor(Plain.class, methodType(void.class)).invoke());
        var inside = MethodHandles.privateLookupIn(Plain.class, lookup);
        show(() -> inside.findSpecial(Object.class, "equals", methodType(boolean.class, Object.class), Plain.class)
            .invoke(plain, plain));
        show(() -> lookup.findVirtual(Plain.class, "missing", text));
        show(() -> lookup.findStatic(Plain.class, "toString", text));
        show(() -> lookup.findVirtual(String.class, "coder", methodType(byte.class)));

        MethodHandle max = lookup.findStatic(Math.class, "max", methodType(long.class, long.class, long.class));
        show(() -> (long) max.invokeExact(3L, 1L << 40));
        show(() -> (int) max.invokeExact(3, 4));
        show(() -> max.invokeWithArguments(3, 4));
        show(() -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(max, (Object) new Object[] {1, 2}));
        var site = new MutableCallSite(MethodHandles.constant(String.class, "before"));
        MethodHandle invoker = site.dynamicInvoker();
        show(() -> invoker.invoke());
        site.setTarget(MethodHandles.constant(String.class, "after"));
        show(() -> invoker.invoke());
    }

    static void fields(MethodHandles.Lookup lookup, Plain plain) throws Throwable {
        lookup.findStaticSetter(Plain.class, "total", long.class).invoke(6);
        show(() -> lookup.unreflectGetter(Plain.class.getDeclaredField("total")).invoke());
        show(() -> lookup.findSetter(Plain.class, "fixed", int.class));
        show(() -> lookup.findGetter(Plain.class, "number", long.class));

        VarHandle number = lookup.findVarHandle(Plain.class, "number", int.class);
        show(() -> List.of(number.compareAndSet(plain, 0, -1), number.compareAndSet(plain, 0, 2)));
        show(() -> List.of(number.compareAndSet(plain, -1, -3), number.compareAndExchange(plain, 9, 9)));
        VarHandle small = lookup.findVarHandle(Plain.class, "small", byte.class);
        show(() -> List.of(small.getAndAdd(plain, (byte) -2), small.getVolatile(plain)));
        VarHandle real = lookup.findVarHandle(Plain.class, "real", double.class);
        show(() -> List.of(real.getAndSet(plain, 2.5), plain.real));
        VarHandle thing = lookup.findVarHandle(Plain.class, "thing", Object.class);
        show(() -> List.of(thing.compareAndSet(plain, null, "one"), thing.compareAndExchange(plain, null, "two")));
        show(() -> lookup.findStaticVarHandle(Plain.class, "total", long.class).getAndBitwiseOr(1L << 40) + " " + Plain.total);
    }

    static void memory() {
        ByteBuffer direct = ByteBuffer.allocateDirect(16).order(ByteOrder.BIG_ENDIAN);
        direct.asIntBuffer().put(new int[] {0x01020304, 0x05060708, -1, -2}).put(0, new int[] {9});
        long[] longs = new long[2];
        direct.asLongBuffer().get(longs);
        byte[] bytes = new byte[16];
        direct.putShort(1, (short) -3).putDouble(7, 0.1).get(bytes);
        System.out.println(Arrays.toString(longs) + Arrays.toString(bytes) + direct.getLong(3));
    }
}
