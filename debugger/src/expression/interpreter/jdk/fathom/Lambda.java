package jdk.fathom;

import java.lang.reflect.Method;

/** A lambda expression. It has the values that its variables had when it was made. */
final class Lambda extends Closure {
    // Bits of the node's number.
    private static final int MAY_BE_VOID = 1;
    private static final int MAY_GIVE_VALUE = 2;

    private final Node[] parameters;
    private final Node body;

    Lambda(Frame frame, Node node) {
        super(frame, node);
        parameters = node.part(0).parts();
        body = node.part(1);
    }

    @Override
    boolean fits(Method function) {
        int needed = function.getReturnType() == void.class ? MAY_BE_VOID : MAY_GIVE_VALUE;
        return function.getParameterCount() == parameters.length && (node.number() & needed) != 0;
    }

    @Override
    Class<?> resultType() {
        Frame types = frame.forTypes();
        for (Node parameter : parameters) {
            if (parameter.part(0).isAbsent()) {
                return null;
            }
            types.slots[(int) parameter.number()] = Value.placeholder(frame.context.type(parameter.part(0)));
        }
        Statements.collectResults(types, body);
        return types.results.isEmpty() || types.results.get(0).isInferred() ? null : types.results.get(0).type();
    }

    @Override
    Value call(Value[] arguments) throws Throwable {
        Frame called = frame.copy();
        for (int i = 0; i < arguments.length; i++) {
            Variables.declare(called, parameters[i], arguments[i]);
        }
        return Statements.execute(called, body) == Statements.Completion.RETURN ? called.result : Value.VOID;
    }
}
