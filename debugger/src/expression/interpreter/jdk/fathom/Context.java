package jdk.fathom;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What belongs to one snippet. The program may keep its lambdas, and call them later on any thread. */
final class Context {
    private static final int FRAME_CLASS = 3;

    final boolean describesResult;
    final Members members;
    final Map<List<Object>, Overloads.Choice> choices = new ConcurrentHashMap<>();
    /** The latest array that a lambda has returned as an array, and not as an {@code Object}. */
    volatile Object returnedArray;

    private final Object[] request;
    private final Map<String, Class<?>> libraryClasses = new ConcurrentHashMap<>();
    /** In a replay, the objects that the snippet has made. Otherwise null. */
    private final Set<Object> made;
    /** The thread whose interruption cancels the snippet, while it runs. */
    private volatile Thread cancellable;

    Context(Object[] request, String mode) {
        this.request = request;
        describesResult = mode.equals("Describing");
        members = new Members((Class<?>) request[FRAME_CLASS]);
        made = mode.equals("Live") ? null : Collections.newSetFromMap(new IdentityHashMap<>());
        cancellable = Thread.currentThread().isInterrupted() ? null : Thread.currentThread();
    }

    void end() {
        cancellable = null;
    }

    /** Only Fathom can cancel a call. On other VMs the debugger interrupts it. */
    void checkCancelled() {
        if (cancellable == Thread.currentThread() && Thread.interrupted()) {
            throw new Refusal("the thread was interrupted");
        }
    }

    Object object(Node node) {
        return request[(int) node.number()];
    }

    <T> T noteMade(T object) {
        if (made != null && object != null) {
            made.add(object);
        }
        return object;
    }

    /** Whether it is an array whose type in the source may be {@code Object}. */
    boolean isDoubtfulArray(Value value) {
        return value.isInferred() && value.actualType().isArray() && value.object() != returnedArray;
    }

    /** The holder of a static field is null. */
    void checkWritable(Object holder) {
        if (made != null && !made.contains(holder)) {
            throw new Refusal("a replay cannot be changed");
        }
    }

    Class<?> type(Node node) {
        return switch (node.operation()) {
            case "PrimitiveType" -> Numbers.typeOf(node.text().charAt(0));
            case "LoadedType" -> (Class<?>) object(node);
            case "ArrayType" -> Array.newInstance(type(node.part(0)), 0).getClass();
            case "GenericType" -> type(node.part(0));
            case "UnknownType" -> declaredType(node.text());
            default -> firstInLibrary(node);
        };
    }

    /** A type with the arguments that were written. Null if it is not known. */
    Generic generic(Node node) {
        if (node.is("ArrayType")) {
            Generic component = generic(node.part(0));
            return component == null ? null : new Generic(Generic.ARRAY, List.of(component));
        }
        if (node.isAbsent() || node.is("PrimitiveType")) {
            return null;
        }
        List<Generic> arguments = new ArrayList<>();
        for (int i = 1; node.is("GenericType") && i < node.parts().length; i++) {
            arguments.add(generic(node.part(i)));
        }
        try {
            return new Generic(type(node).getName(), arguments);
        } catch (Refusal notFound) {
            return null;
        }
    }

    /** A class as the frame's class would find it, or null. */
    Class<?> named(String name) {
        Class<?> found = inLibrary(name);
        try {
            return found != null ? found : Class.forName(name, false, members.frameClass.getClassLoader());
        } catch (ClassNotFoundException e) {
            return null;
        }
    }

    /** A class that is not loaded has no instances, so it matters only to what is assigned. */
    private Class<?> declaredType(String name) {
        Class<?> found = inLibrary(name);
        return found == null ? Object.class : found;
    }

    private Class<?> firstInLibrary(Node node) {
        for (Node candidate : node.parts()) {
            Class<?> found = inLibrary(candidate.text());
            if (found != null) {
                return found;
            }
        }
        throw new Refusal("cannot find the class `" + node.text() + "` in the JDK, and the run has not loaded it");
    }

    /** A class of the boot loader, or null. */
    Class<?> inLibrary(String name) {
        Class<?> found = libraryClasses.get(name);
        if (found == null) {
            try {
                found = Class.forName(name, false, null);
            } catch (ClassNotFoundException e) {
                found = void.class;
            }
            libraryClasses.put(name, found);
        }
        return found == void.class ? null : found;
    }
}
