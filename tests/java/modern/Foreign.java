import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.Arrays;

/** Calls the C library, and is called back by it. */
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), type, options);
    }

    static int compare(MemorySegment left, MemorySegment right) {
        System.gc();
        return Integer.compare(left.get(JAVA_INT, 0), right.get(JAVA_INT, 0));
    }

    public static void main(String[] arguments) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            AddressLayout toInt = ADDRESS.withTargetLayout(JAVA_INT);
            FunctionDescriptor order = FunctionDescriptor.of(JAVA_INT, toInt, toInt);
            MethodHandle compare = MethodHandles.lookup().findStatic(Foreign.class, "compare", order.toMethodType());
            MemorySegment numbers = arena.allocateFrom(JAVA_INT, 3, -1, 2);
            function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                    .invoke(numbers, 3L, 4L, LINKER.upcallStub(compare, order, arena));
            System.out.println(Arrays.toString(numbers.toArray(JAVA_INT)));

            StructLayout pair = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG);
            MethodHandle divide = function("ldiv", FunctionDescriptor.of(pair, JAVA_LONG, JAVA_LONG));
            System.out.println(Arrays.toString(((MemorySegment) divide.invoke(arena, 17L, 5L)).toArray(JAVA_LONG)));

            MemorySegment text = arena.allocate(80);
            FunctionDescriptor many = FunctionDescriptor.of(
                    JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
            function("snprintf", many, Linker.Option.firstVariadicArg(3))
                    .invoke(text, 80L, arena.allocateFrom("%d %.1f %d %d %d %ld"), 1, 2.5, 3, 4, -5, 1L << 40);
            System.out.println(text.getString(0));

            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"))
                    .invoke(state, -1);
            System.out.println("errno " + state.get(JAVA_INT, 0));

            MethodHandle length = function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true));
            System.out.println((long) length.invokeExact(MemorySegment.ofArray("seven..\0".getBytes()).asSlice(1)));
        }
    }
}
