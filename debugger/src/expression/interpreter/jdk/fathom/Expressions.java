package jdk.fathom;

import java.util.List;
import java.util.Map;

/** Evaluates expressions, each to its type and its value. */
final class Expressions {
    private Expressions() {}

    static Value evaluate(Frame frame, Node node) throws Throwable {
        Value value = compute(frame, node);
        boolean isOpen = frame.isTypeOnly && !value.isConstant() && Numbers.unboxed(value.type()) != null;
        return isOpen ? Value.placeholder(value.type()).as(value.kind()) : value;
    }

    /** A placeholder of the expression's type, without running anything. Null if the type is not known. */
    static Value typeOf(Frame frame, Node node) {
        try {
            return evaluate(frame.forTypes(), node);
        } catch (Refusal | RuntimeException e) {
            return null;
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            throw new InternalError(e);
        }
    }

    private static Value compute(Frame frame, Node node) throws Throwable {
        Context context = frame.context;
        return switch (node.operation()) {
            case "Primitive" -> Value.primitive(Numbers.ofBits(context.type(node.part(0)), node.number()));
            case "Text" -> Value.of(String.class, node.text());
            case "Null" -> Value.of(Value.Null.class, null);
            case "Constant" -> evaluate(frame, node.part(0)).constantIf(true);
            case "Object", "Super" -> object(context, node);
            case "Class" -> Value.of(Class.class, context.type(node.part(0)));
            case "Local", "Field", "Element" -> Variables.find(frame, node).read();
            case "Call" -> call(frame, node);
            case "ImportedCall" -> Calls.imported(frame, node.part(0).parts(), node.text(), all(frame, node.part(1)));
            case "New" -> Calls.construct(frame, context.type(node.part(0)), node.part(1), all(frame, node.part(2)))
                    .with(context.generic(node.part(0)));
            case "NewArray" -> Calls.newArray(frame, context.type(node.part(0)), all(frame, node.part(1)));
            case "ArrayOf" -> Calls.arrayOf(frame, context.type(node.part(0)), all(frame, node.part(1)));
            case "Unary" -> unary(node.text(), evaluate(frame, node.part(0)));
            case "Binary" -> binary(frame, node);
            case "Conditional" -> conditional(frame, node);
            case "Cast" -> cast(context, node.part(0), evaluate(frame, node.part(1)));
            case "Convert" -> Conversions.assign(evaluate(frame, node.part(1)), context.type(node.part(0)), null);
            case "InstanceOf" ->
                Value.primitive(Switches.isInstance(frame, evaluate(frame, node.part(0)), node.part(1)));
            case "Assign" -> assign(frame, node);
            case "Increment" -> increment(frame, node);
            case "Lambda" -> Value.of(Closure.class, new Lambda(frame, node));
            case "Reference" -> Value.of(Closure.class, new MethodReference(frame, node));
            case "Switch" -> Switches.evaluate(frame, node);
            default -> throw new InternalError("no expression: " + node.operation());
        };
    }

    private static Value[] all(Frame frame, Node list) throws Throwable {
        Value[] values = new Value[list.parts().length];
        for (int i = 0; i < values.length; i++) {
            values[i] = evaluate(frame, list.part(i));
        }
        return values;
    }

    private static Value object(Context context, Node node) {
        Object object = context.object(node);
        Class<?> declared = context.type(node.part(0));
        // The debugger finds a type by its name, which several loaders may have defined.
        if (object != null && !declared.isInstance(object)) {
            Generic named = new Generic(declared.getName(), List.of());
            Class<?> namesake = Signature.classOf(context, named, object.getClass());
            declared = namesake == null ? object.getClass() : namesake;
        }
        Generic generic = node.text().isEmpty() ? null : new Generic.Reader(node.text(), Map.of()).type();
        return Value.of(declared, object).with(generic);
    }

    private static Value cast(Context context, Node type, Value operand) {
        if (operand.isClosure()) {
            return Conversions.assign(operand, context.type(type), context.generic(type));
        }
        return Conversions.cast(operand, context.type(type)).with(context.generic(type));
    }

    private static Value call(Frame frame, Node node) throws Throwable {
        Node owner = node.part(0);
        if (owner.isType()) {
            return Calls.onClass(frame, frame.context.type(owner), node.text(), all(frame, node.part(1)));
        }
        return Calls.onValue(frame, evaluate(frame, owner), node.text(), all(frame, node.part(1)), owner.is("Super"));
    }

    private static Value unary(String operator, Value operand) {
        return Value.primitive(Numbers.unary(operator, operand.unboxed())).constantIf(operand.isConstant());
    }

    private static Value binary(Frame frame, Node node) throws Throwable {
        String operator = node.text();
        Value left = evaluate(frame, node.part(0));
        if (!operator.equals("&&") && !operator.equals("||")) {
            return apply(frame, operator, left, evaluate(frame, node.part(1)));
        }
        boolean decides = left.truth() == operator.equals("||") && !frame.isTypeOnly;
        return Value.primitive(decides ? left.truth() : evaluate(frame, node.part(1)).truth());
    }

    private static Value apply(Frame frame, String operator, Value left, Value right) {
        boolean isConstant = left.isConstant() && right.isConstant();
        boolean isEquality = operator.equals("==") || operator.equals("!=");
        if (isEquality && !left.type().isPrimitive() && !right.type().isPrimitive()) {
            return Value.primitive((left.boxed() == right.boxed()) == operator.equals("=="));
        }
        if (operator.equals("+") && (isString(left) || isString(right))) {
            String text = frame.isTypeOnly ? "" : "" + left.boxed() + right.boxed();
            return Value.of(String.class, isConstant ? text.intern() : text).constantIf(isConstant);
        }
        if (operator.equals("+") && (isUntypedNull(left) || isUntypedNull(right))) {
            throw new Refusal("an operand of `+` is null, and whether it is a string or a number"
                    + " depends on a type argument that is not known here; add a cast");
        }
        if (isEquality && frame.isTypeOnly) {
            return Value.placeholder(boolean.class);
        }
        return Value.primitive(Numbers.binary(operator, left.unboxed(), right.unboxed())).constantIf(isConstant);
    }

    private static boolean isUntypedNull(Value value) {
        return value.isInferred() && value.object() == null;
    }

    private static boolean isString(Value value) {
        return value.type() == String.class || value.object() instanceof String;
    }

    private static Value conditional(Frame frame, Node node) throws Throwable {
        boolean holds = evaluate(frame, node.part(0)).truth();
        Value taken = evaluate(frame, node.part(holds ? 1 : 2));
        Value other = typeOf(frame, node.part(holds ? 2 : 1));
        boolean isKnown = other != null && !isUntypedNull(other);
        return Conversions.unify(taken, isKnown ? List.of(taken, other) : List.of(taken));
    }

    private static Value assign(Frame frame, Node node) throws Throwable {
        Variables.Variable variable = Variables.find(frame, node.part(0));
        if (node.text().isEmpty()) {
            return variable.write(evaluate(frame, node.part(1)));
        }
        Value old = variable.read();
        return update(variable, old, apply(frame, node.text(), old, evaluate(frame, node.part(1))));
    }

    private static Value increment(Frame frame, Node node) throws Throwable {
        Variables.Variable variable = Variables.find(frame, node.part(0));
        Value old = frame.isTypeOnly ? evaluate(frame, node.part(0)) : variable.read();
        Value stored = update(variable, old, Value.primitive(Numbers.binary(node.text(), old.unboxed(), 1)));
        return node.number() == 0 ? old : stored;
    }

    /** A compound assignment casts its result. */
    private static Value update(Variables.Variable variable, Value old, Value result) throws Throwable {
        Class<?> primitive = Numbers.unboxed(old.type());
        return variable.write(primitive == null ? result : Conversions.cast(result, primitive));
    }
}
