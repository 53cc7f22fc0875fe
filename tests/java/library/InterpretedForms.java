import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Method handles whose lambda forms the JDK interprets, which calls invokeBasic through a MemberName. */
public class InterpretedForms {
    static long add(long left, double right) {
        return left + (long) right;
    }

    static boolean isEven(long number) {
        return number % 2 == 0;
    }

    public static void main(String[] arguments) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle add = lookup.findStatic(
                InterpretedForms.class, "add", MethodType.methodType(long.class, long.class, double.class));
        MethodHandle isEven = lookup.findStatic(
                InterpretedForms.class, "isEven", MethodType.methodType(boolean.class, long.class));
        MethodHandle step = MethodHandles.guardWithTest(
                isEven, MethodHandles.insertArguments(add, 1, 3.0), MethodHandles.insertArguments(add, 1, 5.0));
        MethodHandle[][] clauses = new MethodHandle[160][];
        for (int i = 0; i < clauses.length; i++) clauses[i] = new MethodHandle[] {MethodHandles.constant(int.class, i)};
        clauses[0] = new MethodHandle[] {
            MethodHandles.constant(long.class, 2L), step, isEven, MethodHandles.identity(long.class)};
        MethodHandle loop = MethodHandles.loop(clauses);
        long sum = 0;
        for (int i = 0; i < 20; i++) sum += (long) loop.invokeExact();
        System.out.println(sum);
    }
}
