package jdk.fathom;

import java.util.List;

/** Assignment, casts, and the type that several branches have together. */
final class Conversions {
    private Conversions() {}

    /** Whether a value of one type can be passed as another (JLS 5.3). */
    static boolean converts(Class<?> from, Class<?> to, boolean mayBox) {
        if (from == void.class || to == void.class) {
            return false;
        }
        if (to.isPrimitive()) {
            Class<?> primitive = Numbers.unboxed(from);
            return primitive != null && (mayBox || from.isPrimitive()) && Numbers.widens(primitive, to);
        }
        return from == Value.Null.class || to.isAssignableFrom(mayBox ? Numbers.boxed(from) : from);
    }

    /** The value that a variable gets. Its generic type may be null. */
    static Value assign(Value value, Class<?> to, Generic generic) {
        if (value.isClosure()) {
            return Value.of(to, ((Closure) value.object()).implement(to, generic)).with(generic);
        }
        if (value.unpromoted() != null) {
            return assign(value.unpromoted(), to, generic);
        }
        Class<?> primitive = Numbers.unboxed(to);
        if (primitive != null && primitive != int.class && Numbers.fits(value, primitive)) {
            return Value.of(to, Numbers.cast(value.object(), primitive));
        }
        Object object = to.isPrimitive() ? value.unboxed() : value.boxed();
        if (!converts(value.type(), to, true) && !converts(value.actualType(), to, true)) {
            throw new Refusal(value.typeName() + " cannot be converted to " + to.getTypeName());
        }
        return Value.of(to, to.isPrimitive() ? Numbers.cast(object, to) : object).with(generic);
    }

    static Value cast(Value value, Class<?> to) {
        if (value.type().isPrimitive() && !to.isPrimitive()) {
            return assign(value.as(Value.Kind.DECLARED), to, null);
        }
        if (to == void.class) {
            throw new Refusal("nothing can be cast to void");
        }
        // From a type such as Object, a cast to a primitive is one to exactly its box.
        boolean isNumeric = to.isPrimitive() && Numbers.unboxed(value.type()) != null;
        Object object = value.boxed();
        if (!isNumeric && object != null && !Numbers.boxed(to).isInstance(object)) {
            throw new ClassCastException(object.getClass().getTypeName() + " cannot be cast to " + to.getTypeName());
        }
        if (!to.isPrimitive()) {
            return Value.of(to, object);
        }
        Object primitive = Value.inferred(to, object).unboxed();
        return Value.of(to, Numbers.cast(primitive, to)).constantIf(value.isConstant());
    }

    /** The taken branch of a conditional or a switch, in the type of all of them (JLS 15.25, 15.28). */
    static Value unify(Value taken, List<Value> branches) {
        if (taken.isClosure() || taken.type() == void.class) {
            return taken;
        }
        boolean areSame = true;
        boolean areInferred = true;
        int numbers = 0;
        int booleans = 0;
        for (Value branch : branches) {
            Class<?> primitive = Numbers.unboxed(branch.type());
            areSame &= branch.type() == taken.type();
            areInferred &= branch.isInferred();
            booleans += primitive == boolean.class ? 1 : 0;
            numbers += primitive != null && primitive != boolean.class ? 1 : 0;
        }
        if (areSame || areInferred) {
            return taken.isConstant() ? taken.as(Value.Kind.DECLARED) : taken;
        }
        if (booleans == branches.size()) {
            return Value.primitive(taken.truth());
        }
        if (numbers == branches.size()) {
            return Value.primitive(Numbers.cast(taken.unboxed(), numericType(branches)));
        }
        for (Value widest : branches) {
            Class<?> type = Numbers.boxed(widest.type());
            boolean holdsAll = !widest.isInferred() && !widest.isClosure();
            for (Value branch : branches) {
                holdsAll &= converts(branch.type(), type, true);
            }
            if (holdsAll) {
                return Value.of(type, taken.boxed());
            }
        }
        return Value.inferred(Object.class, taken.boxed());
    }

    private static Class<?> numericType(List<Value> branches) {
        List<Class<?>> candidates =
                List.of(byte.class, short.class, char.class, int.class, long.class, float.class);
        for (Class<?> candidate : candidates) {
            boolean occurs = candidate == int.class;
            boolean holdsAll = true;
            for (Value branch : branches) {
                Class<?> type = Numbers.unboxed(branch.type());
                occurs |= type == candidate;
                holdsAll &= Numbers.widens(type, candidate) || type == int.class && Numbers.fits(branch, candidate);
            }
            if (occurs && holdsAll) {
                return candidate;
            }
        }
        return double.class;
    }
}
