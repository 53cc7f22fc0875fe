import static support.Show.*;

import static java.lang.StackWalker.Option.*;

import java.lang.invoke.*;
import java.security.*;
import java.util.stream.Collectors;

/** Who sees which frames: stack traces, StackWalker and access control. */
@SuppressWarnings("removal")
public class Stacks {
    static class Initialised {
        static final Object TRACE = new Error().getStackTrace();
    }

    static class Nested extends Exception {
        Nested() { this("nested"); }
        Nested(String message) { super(message); }
    }

    static class Context extends SecurityManager {
        Object classes() { return getClassContext(); }
    }

    public static Object trace() {
        return new Nested().getStackTrace();
    }

    public static Object walked() {
        return all(StackWalker.getInstance().walk(frames -> frames.toList()),
                StackWalker.getInstance(SHOW_REFLECT_FRAMES).walk(frames -> frames.count()),
                StackWalker.getInstance(RETAIN_CLASS_REFERENCE).getCallerClass(), new Context().classes());
    }

    static Object below(int depth, Expression expression) throws Throwable {
        return depth == 0 ? expression.get() : below(depth - 1, expression);
    }

    static Object check(String property) {
        AccessController.checkPermission(new java.util.PropertyPermission(property, "read"));
        return "allowed";
    }

    public static void main(String[] arguments) throws Throwable {
        show(() -> Initialised.TRACE);
        for (String name : new String[] {"trace", "walked"}) {
            show(() -> Stacks.class.getMethod(name).invoke(null));
            show(() -> MethodHandles.lookup().findStatic(Stacks.class, name, MethodType.methodType(Object.class)).invoke());
        }
        show(() -> Thread.currentThread().getStackTrace());
        show(() -> below(2000, () -> new Error().getStackTrace().length));
        show(() -> below(300, () -> StackWalker.getInstance().walk(frames ->
                frames.collect(Collectors.groupingBy(frame -> frame.getMethodName(), java.util.TreeMap::new, Collectors.counting())))));
        show(() -> StackWalker.getInstance(RETAIN_CLASS_REFERENCE).walk(frames ->
                frames.map(frame -> all(frame.getMethodType(), frame.getDescriptor(), frame.getByteCodeIndex())).toArray()));
        show(() -> StackWalker.getInstance(SHOW_HIDDEN_FRAMES).walk(frames -> frames.map(frame -> frame.getMethodName()).toList()));

        show(() -> check("java.version"));
        show(() -> check("user.home"));
        AccessControlContext nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        show(() -> AccessController.doPrivileged((PrivilegedAction<Object>) () -> check("java.version")));
        show(() -> AccessController.doPrivileged((PrivilegedAction<Object>) () -> check("java.version"), nothing));

        Error uncaught = new Error("uncaught", new Nested());
        uncaught.addSuppressed(new Nested());
        throw uncaught;
    }
}
