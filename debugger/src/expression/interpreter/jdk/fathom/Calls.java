package jdk.fathom;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.BaseStream;

/** Calls methods and constructors, and makes arrays. */
final class Calls {
    private Calls() {}

    static Value onClass(Frame frame, Class<?> type, String name, Value[] arguments) throws Throwable {
        Overloads.Choice choice = new Overloads(frame.context, List.of(type), name, arguments).choose();
        if (!Members.isStatic(choice.method())) {
            throw new Refusal("`" + name + "` is not static, and needs an object");
        }
        return perform(frame, choice, null, arguments, false);
    }

    /** Calls a static method of the first of the classes that has one of this name. */
    static Value imported(Frame frame, Node[] types, String name, Value[] arguments) throws Throwable {
        for (Node each : types) {
            Class<?> type = frame.context.type(each);
            if (!frame.context.members.methods(type, name).isEmpty()) {
                return onClass(frame, type, name, arguments);
            }
        }
        throw new Refusal("cannot find a method `" + name + "` here");
    }

    static Value onValue(Frame frame, Value receiver, String name, Value[] arguments, boolean isSuper)
            throws Throwable {
        if (receiver.actualType().isArray() && name.equals("clone") && arguments.length == 0) {
            int length = Array.getLength(receiver.object());
            Object copy = Array.newInstance(receiver.actualType().getComponentType(), length);
            System.arraycopy(receiver.object(), 0, copy, 0, length);
            return Value.of(receiver.type(), frame.context.noteMade(copy));
        }
        if (receiver.object() == null && receiver.isInferred()) {
            throw onNull(name);
        }
        List<Class<?>> views = isSuper ? List.of(receiver.type()) : Members.views(receiver);
        Overloads.Choice choice = new Overloads(frame.context, views, name, arguments).choose();
        return perform(frame, choice, receiver, arguments, isSuper);
    }

    private static NullPointerException onNull(String name) {
        return new NullPointerException("cannot call `" + name + "` on null");
    }

    /** An inner class takes the first of the {@code enclosing} instances that suits it. */
    static Value construct(Frame frame, Class<?> type, Node enclosing, Value[] arguments) throws Throwable {
        if (type.isEnum() || Modifier.isAbstract(type.getModifiers())) {
            throw new Refusal(type.getTypeName() + " cannot be instantiated");
        }
        List<Value> all = new ArrayList<>(Arrays.asList(arguments));
        Class<?> outer = outerOf(frame.context, type);
        if (outer != null) {
            all.add(0, instanceOf(frame.context, outer, enclosing));
        }
        Value[] passed = all.toArray(new Value[0]);
        Overloads.Choice choice = new Overloads(frame.context, List.of(type), Members.CONSTRUCTOR, passed).choose();
        return perform(frame, choice, null, passed, false);
    }

    /** The class of the enclosing instance that a constructor takes first, or null. */
    static Class<?> outerOf(Context context, Class<?> type) {
        if (Modifier.isStatic(type.getModifiers())) {
            return null;
        }
        if (type.isMemberClass()) {
            return type.getDeclaringClass();
        }
        Field link = type.isLocalClass() ? context.members.field(type, "this$0") : null;
        return link == null ? null : link.getType();
    }

    private static Value instanceOf(Context context, Class<?> outer, Node enclosing) {
        for (Node each : enclosing.parts()) {
            if (outer.isInstance(context.object(each))) {
                return Value.of(outer, context.object(each));
            }
        }
        throw new Refusal("an inner class needs an enclosing " + outer.getTypeName() + ", and there is none here");
    }

    static Value perform(Frame frame, Overloads.Choice choice, Value receiver, Value[] arguments, boolean isSuper)
            throws Throwable {
        Signature signature = new Signature(frame.context, choice.method(), receiver);
        try {
            if (choice.method() instanceof Constructor<?> constructor) {
                Object made =
                        frame.isTypeOnly ? null : constructor.newInstance(passed(frame, choice, signature, arguments));
                return Value.of(constructor.getDeclaringClass(), frame.context.noteMade(made));
            }
            Method method = (Method) choice.method();
            if (frame.isTypeOnly) {
                return signature.result(method.getReturnType(), null);
            }
            Object object = Members.isStatic(method) ? null : receiver.object();
            if (object == null && !Members.isStatic(method)) {
                throw onNull(method.getName());
            }
            keepOnThisThread(object, method);
            Object[] passed = passed(frame, choice, signature, arguments);
            // It would ask the loader of its caller, which is the interpreter.
            if (method.getDeclaringClass() == Class.class && method.getName().equals("forName") && passed.length == 1) {
                ClassLoader loader = frame.context.members.frameClass.getClassLoader();
                return Value.of(Class.class, Class.forName((String) passed[0], true, loader));
            }
            Object result = isSuper && object != null
                    ? frame.context.members.invokeSpecial(method, object, passed)
                    : method.invoke(object, passed);
            return signature.result(method.getReturnType(), result);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** The other threads are suspended, so a parallel stream that is about to run is made sequential. */
    private static void keepOnThisThread(Object receiver, Method method) {
        if (receiver instanceof BaseStream<?, ?> stream
                && !BaseStream.class.isAssignableFrom(method.getReturnType())
                && !method.getName().equals("isParallel")) {
            stream.sequential();
        }
    }

    private static Object[] passed(Frame frame, Overloads.Choice choice, Signature signature, Value[] arguments) {
        Class<?>[] parameters = choice.method().getParameterTypes();
        Object[] passed = new Object[parameters.length];
        for (int i = 0; i < passed.length; i++) {
            if (choice.spreads() && i == passed.length - 1) {
                passed[i] = arrayOf(frame, parameters[i], Arrays.copyOfRange(arguments, i, arguments.length)).object();
            } else {
                passed[i] = Conversions.assign(arguments[i], parameters[i], signature.parameter(i)).object();
            }
        }
        return passed;
    }

    static Value arrayOf(Frame frame, Class<?> type, Value[] elements) {
        Class<?> component = type.getComponentType();
        Object array = Array.newInstance(component, elements.length);
        for (int i = 0; i < elements.length && !frame.isTypeOnly; i++) {
            Array.set(array, i, Conversions.assign(elements[i], component, null).object());
        }
        return Value.of(type, frame.context.noteMade(array));
    }

    static Value newArray(Frame frame, Class<?> type, Value[] lengths) {
        Class<?> element = type;
        int[] sizes = new int[lengths.length];
        for (int i = 0; i < sizes.length; i++) {
            sizes[i] = (Integer) Conversions.assign(lengths[i], int.class, null).object();
            element = element.getComponentType();
        }
        return Value.of(type, frame.isTypeOnly ? null : noteRows(frame.context, Array.newInstance(element, sizes)));
    }

    private static Object noteRows(Context context, Object array) {
        if (array instanceof Object[] rows && rows.length > 0 && rows[0] != null) {
            for (Object row : rows) {
                noteRows(context, row);
            }
        }
        return context.noteMade(array);
    }
}
