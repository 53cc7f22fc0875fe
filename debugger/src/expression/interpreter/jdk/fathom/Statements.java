package jdk.fathom;

import java.lang.reflect.Array;

/** Runs the statements in a lambda's body or a switch's arm. */
final class Statements {
    enum Completion {
        NORMAL,
        BREAK,
        CONTINUE,
        RETURN,
        YIELD
    }

    private Statements() {}

    static Completion execute(Frame frame, Node node) throws Throwable {
        switch (node.operation()) {
            case "List":
                for (Node statement : node.parts()) {
                    Completion completion = execute(frame, statement);
                    if (completion != Completion.NORMAL) {
                        return completion;
                    }
                }
                return Completion.NORMAL;
            case "Declare":
                Value first = node.part(1).isAbsent() ? null : Expressions.evaluate(frame, node.part(1));
                Variables.declare(frame, node, first);
                return Completion.NORMAL;
            case "If":
                return execute(frame, node.part(Expressions.evaluate(frame, node.part(0)).truth() ? 1 : 2));
            case "Loop":
                return loop(frame, node);
            case "ForEach":
                return forEach(frame, node);
            case "SwitchStatement":
                return Switches.execute(frame, node);
            case "Try":
                return attempt(frame, node);
            case "Break":
                return Completion.BREAK;
            case "Continue":
                return Completion.CONTINUE;
            case "Return", "Yield":
                frame.result = node.part(0).isAbsent() ? Value.VOID : Expressions.evaluate(frame, node.part(0));
                return node.is("Return") ? Completion.RETURN : Completion.YIELD;
            case "Throw":
                Value thrown = Conversions.assign(Expressions.evaluate(frame, node.part(0)), Throwable.class, null);
                throw (Throwable) Variables.present(thrown, "throw");
            default:
                Expressions.evaluate(frame, node);
                return Completion.NORMAL;
        }
    }

    /** Adds to a frame's results the types of what a statement returns or yields, as far as they are known. */
    static void collectResults(Frame types, Node node) {
        switch (node.operation()) {
            case "Return", "Yield" -> {
                Value result = node.part(0).isAbsent() ? Value.VOID : Expressions.typeOf(types, node.part(0));
                if (result != null && !(result.isInferred() && result.object() == null)) {
                    types.results.add(result);
                }
            }
            case "Declare", "Binding" -> {
                boolean hasValue = node.is("Declare") && !node.part(1).isAbsent();
                Value first = hasValue ? Expressions.typeOf(types, node.part(1)) : null;
                if (Variables.isFixed(node, first)) {
                    Variables.declare(types, node, first);
                    return;
                }
                Value type = first;
                if (!node.part(0).isAbsent()) {
                    type = Value.placeholder(types.context.type(node.part(0)));
                    type = type.with(types.context.generic(node.part(0)));
                }
                boolean isConstant = type != null && type.isConstant();
                types.slots[(int) node.number()] = isConstant ? type.as(Value.Kind.DECLARED) : type;
            }
            // What these return or yield is their own.
            case "Lambda", "Switch" -> {}
            default -> {
                for (Node part : node.parts()) {
                    collectResults(types, part);
                }
            }
        }
    }

    private static Completion loop(Frame frame, Node node) throws Throwable {
        boolean skipsTest = node.number() != 0;
        while (skipsTest || node.part(0).isAbsent() || Expressions.evaluate(frame, node.part(0)).truth()) {
            Completion completion = iterate(frame, node.part(1));
            if (completion != null) {
                return completion;
            }
            execute(frame, node.part(2));
            skipsTest = false;
        }
        return Completion.NORMAL;
    }

    /** How the loop ends, or null if it goes on. */
    private static Completion iterate(Frame frame, Node body) throws Throwable {
        frame.context.checkCancelled();
        Completion completion = execute(frame, body);
        if (completion == Completion.NORMAL || completion == Completion.CONTINUE) {
            return null;
        }
        return completion == Completion.BREAK ? Completion.NORMAL : completion;
    }

    private static Completion forEach(Frame frame, Node node) throws Throwable {
        Value source = Expressions.evaluate(frame, node.part(1));
        Object object = Variables.present(source, "iterate over");
        Completion completion = null;
        if (object instanceof Iterable<?> iterable) {
            Generic generic = Signature.elementOf(frame.context, source);
            for (var elements = iterable.iterator(); completion == null && elements.hasNext(); ) {
                Value element = Signature.typed(frame.context, generic, Object.class, elements.next());
                Variables.declare(frame, node.part(0), element);
                completion = iterate(frame, node.part(2));
            }
        } else if (object.getClass().isArray()) {
            for (int i = 0; completion == null && i < Array.getLength(object); i++) {
                Variables.declare(frame, node.part(0), Variables.element(frame, source, i).read());
                completion = iterate(frame, node.part(2));
            }
        } else {
            throw new Refusal(source.typeName() + " is neither an array nor an Iterable");
        }
        return completion == null ? Completion.NORMAL : completion;
    }

    private static Completion attempt(Frame frame, Node node) throws Throwable {
        Completion completion = null;
        Throwable pending = null;
        try {
            completion = withHandlers(frame, node.part(0), node.part(1));
        } catch (Refusal refusal) {
            throw refusal;
        } catch (Throwable thrown) {
            pending = thrown;
        }
        Value result = frame.result;
        Completion last = execute(frame, node.part(2));
        if (last != Completion.NORMAL) {
            return last;
        }
        if (pending != null) {
            throw pending;
        }
        frame.result = result;
        return completion;
    }

    private static Completion withHandlers(Frame frame, Node body, Node handlers) throws Throwable {
        try {
            return execute(frame, body);
        } catch (Refusal refusal) {
            throw refusal;
        } catch (Throwable thrown) {
            for (Node handler : handlers.parts()) {
                for (Node each : handler.part(0).parts()) {
                    Class<?> type = frame.context.type(each);
                    if (type.isInstance(thrown)) {
                        frame.slots[(int) handler.number()] = Value.of(type, thrown);
                        return execute(frame, handler.part(1));
                    }
                }
            }
            throw thrown;
        }
    }
}
