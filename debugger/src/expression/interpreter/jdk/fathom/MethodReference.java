package jdk.fathom;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A method reference. Its method is chosen when it is called, by the types of the arguments. */
final class MethodReference extends Closure {
    private final String name;
    private final Class<?> type;
    /** Null if a type stands before the {@code ::}. */
    private final Value receiver;
    private final List<Executable> methods = new ArrayList<>();

    MethodReference(Frame frame, Node node) throws Throwable {
        super(frame, node);
        Node owner = node.part(0);
        name = node.text();
        receiver = owner.isType() ? null : Expressions.evaluate(frame, owner);
        if (receiver != null && receiver.object() == null && !frame.isTypeOnly) {
            throw new NullPointerException("cannot refer to `" + name + "` of null");
        }
        type = receiver == null ? frame.context.type(owner) : receiver.type();
        List<Class<?>> views = receiver == null ? List.of(type) : Members.views(receiver);
        for (Class<?> view : views) {
            if (methods.isEmpty()) {
                methods.addAll(frame.context.members.methods(view, name));
            }
        }
        if (methods.isEmpty() && !makesArray()) {
            throw new Overloads(frame.context, views, name, new Value[0]).mismatch();
        }
    }

    private boolean isConstructor() {
        return name.equals(Members.CONSTRUCTOR);
    }

    private boolean makesArray() {
        return isConstructor() && type.isArray();
    }

    @Override
    Object identity() {
        return List.of(super.identity(), type);
    }

    @Override
    boolean fits(Method function) {
        int given = function.getParameterCount();
        if (makesArray()) {
            return given == 1;
        }
        if (isConstructor() && Calls.outerOf(frame.context, type) != null) {
            given++;
        }
        for (Executable method : methods) {
            boolean takesReceiver = receiver == null && !isConstructor() && !Members.isStatic(method);
            int passed = takesReceiver ? given - 1 : given;
            int count = method.getParameterCount();
            if (method.isVarArgs() ? passed >= count - 1 : passed == count) {
                return true;
            }
        }
        return false;
    }

    @Override
    Class<?> resultType() {
        if (isConstructor()) {
            return type;
        }
        return methods.size() == 1 ? ((Method) methods.get(0)).getReturnType() : null;
    }

    @Override
    Value call(Value[] arguments) throws Throwable {
        if (receiver != null) {
            return Calls.onValue(frame, receiver, name, arguments, node.part(0).is("Super"));
        }
        if (makesArray()) {
            return Calls.newArray(frame, type, arguments);
        }
        if (isConstructor()) {
            return Calls.construct(frame, type, node.part(1), arguments);
        }
        Overloads overloads = new Overloads(frame.context, List.of(type), name, arguments);
        Overloads.Choice choice = overloads.find(Overloads.Wanted.STATIC);
        if (choice != null) {
            return Calls.perform(frame, choice, null, arguments, false);
        }
        if (arguments.length == 0 || !Conversions.converts(arguments[0].actualType(), type, true)) {
            throw overloads.mismatch();
        }
        Value first = Value.of(type, arguments[0].boxed()).with(arguments[0].generic());
        return Calls.onValue(frame, first, name, Arrays.copyOfRange(arguments, 1, arguments.length), false);
    }
}
