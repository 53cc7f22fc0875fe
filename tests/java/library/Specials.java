import static support.Show.*;

import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.util.List;

/** `findSpecial` through every supertype, and what reflection may not call. */
public class Specials {
    interface Top {
        default String body() { return "Top"; }
        String open();
        private String own() { return "Top's own"; }
    }

    interface Overriding extends Top {
        default String body() { return "Overriding"; }
    }

    interface Silent extends Top {}

    abstract static class Parent implements Overriding {
        static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    }

    static class Child extends Parent implements Silent {
        static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

        public String open() { return "Child"; }
    }

    static int variable;

    static Object call(MethodHandles.Lookup lookup, Class<?> through, String name) throws Throwable {
        MethodHandle found = lookup.findSpecial(through, name, MethodType.methodType(String.class), lookup.lookupClass());
        try {
            return found.invoke(new Child());
        } catch (AbstractMethodError e) {
            return "found, and abstract";
        }
    }

    public static void main(String[] arguments) throws Throwable {
        for (MethodHandles.Lookup lookup : List.of(Parent.LOOKUP, Child.LOOKUP)) {
            for (Class<?> through : List.of(Top.class, Overriding.class, Silent.class, Parent.class)) {
                if (!through.isAssignableFrom(lookup.lookupClass())) continue;
                show(() -> call(lookup, through, "body"));
                // HotSpot's message would name a method that it has generated in that interface.
                if (through == Overriding.class && lookup == Child.LOOKUP) continue;
                show(() -> call(lookup, through, "open"));
            }
            show(() -> call(lookup, Top.class, "own"));
        }
        VarHandle handle = MethodHandles.lookup().findStaticVarHandle(Specials.class, "variable", int.class);
        for (String name : List.of("get", "compareAndSet")) {
            show(() -> VarHandle.class.getMethod(name, Object[].class).invoke(handle, (Object) new Object[0]));
        }
        show(() -> ManagementFactory.getRuntimeMXBean().getManagementSpecVersion());
    }
}
