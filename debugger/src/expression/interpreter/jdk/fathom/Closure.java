package jdk.fathom;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;

/** A lambda or a method reference. It becomes an object when it is converted to an interface. */
abstract class Closure {
    /** A copy of the frame that it was made in. */
    final Frame frame;
    final Node node;

    Closure(Frame frame, Node node) {
        this.frame = frame.copy();
        this.node = node;
    }

    static Refusal needsType() {
        return new Refusal("a lambda or a method reference needs an interface here; add a cast");
    }

    /** Whether it is potentially compatible with an interface's method (JLS 15.12.2.1). */
    abstract boolean fits(Method function);

    /** Null if it depends on the interface, or is not known. */
    abstract Class<?> resultType();

    abstract Value call(Value[] arguments) throws Throwable;

    /** Equal for closures that fit the same interfaces. */
    Object identity() {
        return node.parts();
    }

    /** Whether one functional interface is more specific for it than another (JLS 15.12.2.5). */
    final boolean prefers(Class<?> type, Class<?> other) {
        if (type.isAssignableFrom(other)) {
            return false;
        }
        Class<?> own = Members.functionOf(type).getReturnType();
        Class<?> others = Members.functionOf(other).getReturnType();
        Class<?> result = resultType();
        if (own == others) {
            return false;
        }
        if (own == void.class || others == void.class) {
            return (result == void.class) == (own == void.class);
        }
        if (result == null) {
            return false;
        }
        boolean suits = Conversions.converts(result, own, true);
        if (suits != Conversions.converts(result, others, true)) {
            return suits;
        }
        return own.isPrimitive() == others.isPrimitive()
                ? Conversions.converts(own, others, false)
                : own.isPrimitive() == result.isPrimitive();
    }

    /** The generic type may be null. It names the interface where {@code erased} stands for a type variable. */
    final Object implement(Class<?> erased, Generic generic) {
        Class<?> type = erased == Object.class && generic != null ? frame.context.named(generic.name()) : erased;
        Method function = type == null ? null : Members.functionOf(type);
        if (function == null) {
            throw needsType();
        }
        if (!fits(function)) {
            throw new Refusal("the lambda or method reference does not fit " + type.getTypeName());
        }
        boolean isShared = type.getClassLoader() == null && Modifier.isPublic(type.getModifiers());
        ClassLoader loader = isShared ? Closure.class.getClassLoader() : type.getClassLoader();
        Signature signature = new Signature(frame.context, function, Value.of(type, null).with(generic));
        return Proxy.newProxyInstance(loader, new Class<?>[] {type}, new Handler(function, signature));
    }

    private final class Handler implements InvocationHandler {
        private final Class<?>[] parameters;
        private final Class<?> resultType;
        private final Signature signature;

        Handler(Method function, Signature signature) {
            parameters = function.getParameterTypes();
            resultType = function.getReturnType();
            this.signature = signature;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            if (method.getDeclaringClass() == Object.class) {
                return switch (method.getName()) {
                    case "equals" -> proxy == given[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    default -> proxy.getClass().getInterfaces()[0].getName() + " of the debugger";
                };
            }
            if (method.isDefault()) {
                return frame.context.members.invokeSpecial(method, proxy, given);
            }
            frame.context.checkCancelled();
            Value[] arguments = new Value[parameters.length];
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = signature.parameter(i, parameters[i], given[i]);
            }
            Value result = call(arguments);
            if (resultType == void.class) {
                return null;
            }
            if (result.type().isArray() && !frame.context.isDoubtfulArray(result)) {
                frame.context.returnedArray = result.object();
            } else if (result.object() == frame.context.returnedArray) {
                frame.context.returnedArray = null;
            }
            return Conversions.assign(result, resultType, signature.result()).object();
        }
    }
}
