package jdk.fathom;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;

/** Locals, fields and array elements: finding, reading and writing them. */
final class Variables {
    private Variables() {}

    interface Variable {
        Value read() throws Throwable;

        /** Gives the value as it is stored. */
        Value write(Value value) throws Throwable;
    }

    /** Gives a declared variable its first value, which is null if it has none yet. */
    static void declare(Frame frame, Node declaration, Value value) {
        Node written = declaration.part(0);
        Value stored;
        if (written.isAbsent()) {
            stored = Value.of(value.type(), value.boxed()).with(value.generic());
            stored = value.isInferred() ? stored.as(Value.Kind.INFERRED) : stored;
        } else if (value == null) {
            stored = Value.placeholder(frame.context.type(written)).as(Value.Kind.UNSET);
            stored = stored.with(frame.context.generic(written));
        } else {
            stored = Conversions.assign(value, frame.context.type(written), frame.context.generic(written));
        }
        boolean mayBeConstant = stored.type().isPrimitive() || stored.type() == String.class;
        frame.slots[(int) declaration.number()] = stored.constantIf(mayBeConstant && isFixed(declaration, value));
    }

    /** Whether it is final, and its first value is a constant (JLS 4.12.4). */
    static boolean isFixed(Node declaration, Value first) {
        return declaration.text().equals("final") && first != null && first.isConstant();
    }

    static Variable find(Frame frame, Node node) throws Throwable {
        return switch (node.operation()) {
            case "Local" -> new Local(frame, (int) node.number(), node.text());
            case "Field" -> field(frame, node.part(0), node.text());
            case "Element" -> element(frame, node);
            default -> new ReadOnly(Expressions.evaluate(frame, node));
        };
    }

    private static Variable field(Frame frame, Node ownerNode, String name) throws Throwable {
        if (ownerNode.isType()) {
            Class<?> type = frame.context.type(ownerNode);
            Field field = frame.context.members.field(type, name);
            if (field == null || !Members.isStatic(field)) {
                throw new Refusal(type.getTypeName() + " has no static field `" + name + "`");
            }
            return new Member(frame, field, null);
        }
        Value owner = Expressions.evaluate(frame, ownerNode);
        if (name.equals("length") && (owner.type().isArray() || owner.actualType().isArray())) {
            int length = frame.isTypeOnly ? 1 : Array.getLength(present(owner, "read the length of"));
            return new ReadOnly(Value.primitive(length));
        }
        List<Class<?>> views = Members.views(owner);
        for (Class<?> view : views) {
            Field field = frame.context.members.field(view, name);
            if (field != null) {
                return new Member(frame, field, Members.isStatic(field) ? null : owner);
            }
        }
        if (owner.isInferred()) {
            present(owner, "read `" + name + "` of");
        }
        throw new Refusal(views.get(views.size() - 1).getTypeName() + " has no field `" + name + "`");
    }

    private static Variable element(Frame frame, Node node) throws Throwable {
        Value array = Expressions.evaluate(frame, node.part(0));
        Value index = Conversions.assign(Expressions.evaluate(frame, node.part(1)), int.class, null);
        return element(frame, array, (Integer) index.object());
    }

    static Variable element(Frame frame, Value array, int index) {
        Class<?> type = array.type().isArray() ? array.type() : array.actualType();
        if (array.isInferred()) {
            present(array, "index");
        }
        if (!type.isArray()) {
            throw new Refusal(array.typeName() + " is not an array");
        }
        return new Element(frame, array, type.getComponentType(), index);
    }

    static Object present(Value value, String action) {
        if (value.object() == null) {
            throw new NullPointerException("cannot " + action + " null");
        }
        return value.object();
    }

    private record ReadOnly(Value read) implements Variable {
        @Override
        public Value write(Value value) {
            throw new Refusal("that cannot be set");
        }
    }

    private record Local(Frame frame, int slot, String name) implements Variable {
        @Override
        public Value read() {
            Value value = frame.slots[slot];
            if (value == null || value.kind() == Value.Kind.UNSET && !frame.isTypeOnly) {
                throw new Refusal("`" + name + "` has no value yet");
            }
            return value;
        }

        @Override
        public Value write(Value value) {
            Value old = frame.slots[slot];
            if (old == null) {
                throw new Refusal("the declaration of `" + name + "` was skipped; put it before the switch");
            }
            return frame.slots[slot] = old.isInferred()
                    ? Value.inferred(Object.class, value.boxed())
                    : Conversions.assign(value, old.type(), old.generic());
        }
    }

    /** The owner of a static field is null. */
    private record Member(Frame frame, Field field, Value owner) implements Variable {
        private Object holder(String action) {
            return owner == null ? null : present(owner, action + " `" + field.getName() + "` of");
        }

        @Override
        public Value read() throws IllegalAccessException {
            boolean isFinal = Modifier.isFinal(field.getModifiers());
            boolean isConstant = owner == null && isFinal && field.getType().isPrimitive() && !frame.isTypeOnly;
            Object object = frame.isTypeOnly ? null : field.get(holder("read"));
            return Signature.ofField(frame.context, field, owner, object).constantIf(isConstant);
        }

        @Override
        public Value write(Value value) throws IllegalAccessException {
            if (Modifier.isFinal(field.getModifiers())) {
                throw new Refusal("`" + field.getName() + "` is final");
            }
            Signature signature = new Signature(frame.context, field, owner);
            Object stored = Conversions.assign(value, field.getType(), signature.result()).object();
            if (!frame.isTypeOnly) {
                frame.context.checkWritable(holder("set"));
                field.set(holder("set"), stored);
            }
            return signature.result(field.getType(), stored);
        }
    }

    private record Element(Frame frame, Value array, Class<?> component, int index) implements Variable {
        private Object checked() {
            int length = Array.getLength(present(array, "index"));
            if (index < 0 || index >= length) {
                throw new ArrayIndexOutOfBoundsException("Index " + index + " out of bounds for length " + length);
            }
            return array.object();
        }

        private Generic generic() {
            return array.generic() == null ? null : array.generic().argument(0);
        }

        @Override
        public Value read() {
            Object object = frame.isTypeOnly ? null : Array.get(checked(), index);
            boolean isInferred = array.isInferred() && !component.isPrimitive();
            return isInferred ? Value.inferred(component, object) : Value.of(component, object).with(generic());
        }

        @Override
        public Value write(Value value) {
            Value stored = Conversions.assign(value, component, generic());
            if (frame.isTypeOnly) {
                return stored;
            }
            frame.context.checkWritable(checked());
            if (array.object() instanceof Object[] objects) {
                objects[index] = stored.object();
            } else {
                Array.set(array.object(), index, stored.object());
            }
            return stored;
        }
    }
}
