package jdk.fathom;

import java.lang.reflect.RecordComponent;
import java.util.List;

/** Switch expressions and statements, and the patterns that {@code instanceof} has too. */
final class Switches {
    private static final int NO_CASE = -1;

    private Switches() {}

    static Value evaluate(Frame frame, Node node) throws Throwable {
        Frame types = frame.forTypes();
        Statements.collectResults(types, node.part(1));
        List<Value> arms = types.results;
        if (frame.isTypeOnly) {
            return Conversions.unify(arms.get(0), arms);
        }
        Value selector = Expressions.evaluate(frame, node.part(0));
        int first = select(frame, selector, node.part(1).parts());
        if (first == NO_CASE) {
            throw new Refusal("no case of the switch matches " + selector.object() + "; add a default");
        }
        if (runFrom(frame, first, node.part(1).parts()) != Statements.Completion.YIELD) {
            throw new Refusal("a case of the switch ends without `yield`");
        }
        Value taken = frame.result;
        arms.add(taken);
        Value result = Conversions.unify(taken, arms);
        boolean isPromoted = result.type().isPrimitive() && result.type() != taken.type();
        return isPromoted ? new Value(result.type(), result.object(), result.kind(), null, taken) : result;
    }

    static Statements.Completion execute(Frame frame, Node node) throws Throwable {
        int first = select(frame, Expressions.evaluate(frame, node.part(0)), node.part(1).parts());
        if (first == NO_CASE) {
            return Statements.Completion.NORMAL;
        }
        Statements.Completion completion = runFrom(frame, first, node.part(1).parts());
        return completion == Statements.Completion.BREAK ? Statements.Completion.NORMAL : completion;
    }

    private static Statements.Completion runFrom(Frame frame, int first, Node[] cases) throws Throwable {
        // A variable that a skipped case declares is in scope in those after it.
        for (int i = 0; i < first; i++) {
            declareAll(frame, cases[i].part(2));
        }
        Statements.Completion completion = Statements.Completion.NORMAL;
        for (int i = first; i < cases.length && completion == Statements.Completion.NORMAL; i++) {
            completion = Statements.execute(frame, cases[i].part(2));
        }
        return completion;
    }

    private static void declareAll(Frame frame, Node statements) {
        for (Node statement : statements.parts()) {
            if (statement.is("Declare") && !statement.part(0).isAbsent()) {
                Variables.declare(frame, statement, null);
            }
        }
    }

    private static int select(Frame frame, Value selector, Node[] cases) throws Throwable {
        Object object = selector.boxed();
        int fallback = NO_CASE;
        for (int i = 0; i < cases.length; i++) {
            Node guard = cases[i].part(1);
            for (Node label : cases[i].part(0).parts()) {
                if (label.isAbsent()) {
                    fallback = i;
                } else if (object == null ? label.is("Null") : matches(frame, selector, label)) {
                    if (guard.isAbsent() || Expressions.evaluate(frame, guard).truth()) {
                        return i;
                    }
                }
            }
        }
        Variables.present(selector, "switch on");
        return fallback;
    }

    private static boolean matches(Frame frame, Value selector, Node label) throws Throwable {
        Object object = selector.object();
        if (label.is("Binding") || label.is("Record")) {
            return binds(frame, Value.of(Numbers.boxed(selector.type()), selector.boxed()), label);
        }
        if (label.is("Name") && object instanceof Enum<?> constant) {
            Class<?> type = constant.getDeclaringClass();
            if (frame.context.members.field(type, label.text()) == null) {
                throw new Refusal(type.getTypeName() + " has no constant `" + label.text() + "`");
            }
            return constant.name().equals(label.text());
        }
        if (label.is("Name") && label.part(0).isAbsent()) {
            throw new Refusal("cannot find `" + label.text() + "`");
        }
        Value constant = Expressions.evaluate(frame, label.is("Name") ? label.part(0) : label);
        if (constant.type().isPrimitive()) {
            return (Boolean) Numbers.binary("==", selector.unboxed(), constant.object());
        }
        if (constant.object() instanceof String && !(object instanceof String)) {
            throw new Refusal("a case is a string, but the switch is on " + selector.typeName());
        }
        return constant.object() != null && constant.object().equals(object);
    }

    /** The test is a type or a pattern. */
    static boolean isInstance(Frame frame, Value value, Node test) throws Throwable {
        if (value.type().isPrimitive()) {
            throw new Refusal("`instanceof` takes an object and a class");
        }
        if (frame.isTypeOnly) {
            Statements.collectResults(frame, test);
            return false;
        }
        if (test.isType()) {
            return frame.context.type(test).isInstance(value.boxed());
        }
        return value.boxed() != null && binds(frame, value, test);
    }

    private static boolean binds(Frame frame, Value value, Node pattern) throws Throwable {
        Class<?> type = pattern.part(0).isAbsent() ? value.type() : frame.context.type(pattern.part(0));
        if (type.isPrimitive() && type != value.type()) {
            throw new Refusal("a pattern of type " + type + " cannot test " + value.typeName());
        }
        if (pattern.is("Binding")) {
            boolean matches = type.isAssignableFrom(value.type()) || type.isInstance(value.object());
            if (matches) {
                frame.slots[(int) pattern.number()] = pattern.part(0).isAbsent() ? value : Value.of(type, value.object());
            }
            return matches;
        }
        RecordComponent[] components = type.getRecordComponents();
        Node[] parts = pattern.part(1).parts();
        if (components == null || components.length != parts.length) {
            throw new Refusal(type.getTypeName() + " is no record of " + parts.length + " components");
        }
        Value whole = Value.of(type, value.object());
        boolean matches = type.isInstance(value.object());
        for (int i = 0; matches && i < parts.length; i++) {
            Value component = Calls.onValue(frame, whole, components[i].getName(), new Value[0], false);
            matches = binds(frame, component, parts[i]);
        }
        return matches;
    }
}
