package jdk.fathom;

/**
 * A value with the type that the language gives it. A primitive is held in its box.
 *
 * @param generic the type with its arguments, or null if they are not known
 * @param unpromoted of a {@code switch}, the value of the arm, which is what a variable or a parameter is given
 */
record Value(Class<?> type, Object object, Kind kind, Generic generic, Value unpromoted) {
    enum Kind {
        CONSTANT,
        DECLARED,
        /** Its type is a type variable that could not be worked out, so its class stands in. */
        INFERRED,
        /** A variable that has yet to be assigned. */
        UNSET
    }

    /** The type of {@code null}. */
    static final class Null {}

    static final Value VOID = of(void.class, null);

    static Value of(Class<?> type, Object object) {
        return new Value(type, object, Kind.DECLARED, null, null);
    }

    static Value primitive(Object box) {
        return of(Numbers.unboxed(box.getClass()), box);
    }

    static Value inferred(Class<?> bound, Object object) {
        return of(object == null ? bound : object.getClass(), object).as(Kind.INFERRED);
    }

    /** It is not zero, so that it can be divided by. */
    static Value placeholder(Class<?> type) {
        Class<?> primitive = Numbers.unboxed(type);
        if (primitive == boolean.class) {
            return of(type, false);
        }
        return of(type, primitive == null ? null : Numbers.cast(1, primitive));
    }

    Value as(Kind other) {
        return new Value(type, object, other, generic, null);
    }

    Value with(Generic arguments) {
        return new Value(type, object, kind, arguments, null);
    }

    Value constantIf(boolean isConstant) {
        return isConstant ? as(Kind.CONSTANT) : this;
    }

    boolean isConstant() {
        return kind == Kind.CONSTANT;
    }

    boolean isInferred() {
        return kind == Kind.INFERRED;
    }

    boolean isClosure() {
        return type == Closure.class;
    }

    Class<?> actualType() {
        if (type.isPrimitive() || isClosure()) {
            return type;
        }
        return object == null ? Null.class : object.getClass();
    }

    /** As a reference. Boxing anew keeps the identity of small numbers. */
    Object boxed() {
        if (type == void.class) {
            throw new Refusal("a void method gives no value");
        }
        if (isClosure()) {
            throw Closure.needsType();
        }
        return type.isPrimitive() ? Numbers.cast(object, type) : object;
    }

    /** As a number or a boolean. */
    Object unboxed() {
        if (object == null && (isInferred() || Numbers.unboxed(type) != null)) {
            throw new NullPointerException("cannot unbox null");
        }
        if (object == null || Numbers.unboxed(object.getClass()) == null) {
            throw new Refusal("expected a number or a boolean, not " + typeName());
        }
        return object;
    }

    boolean truth() {
        if (unboxed() instanceof Boolean truth) {
            return truth;
        }
        throw new Refusal("expected a boolean, not " + typeName());
    }

    String typeName() {
        if (isClosure()) {
            return "a lambda";
        }
        return type == Null.class ? "null" : type.getTypeName();
    }
}
