import static support.Show.*;

import java.io.IOException;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

/** What reflection says of classes and members, and calls and array accesses through it. */
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER, ElementType.RECORD_COMPONENT})
    @interface Note {
        String text() default "none";
        long big() default 1L << 40;
        double[] reals() default {0.5};
    }

    sealed interface Shape permits Pair, Other { default String name() { return "shape"; } }

    record Pair<T>(@Note(text = "first") T first, int... rest) implements Shape {}

    @Note(big = 7, reals = {1, 2})
    protected static non-sealed class Other implements Shape, Cloneable {
        @Note volatile List<@Note(text = "inner") String> names;
        private static final long ID = Long.parseLong("3");

        Other() {}
        private Other(int divisor) { int unused = 1 / divisor; }
        public String name() { return "other"; }
        @Note synchronized <E extends IOException> double add(@Note long a, float b) throws E { return a + b; }
        static void fail(String message) { throw new IllegalStateException(message); }
    }

    static Object[] facts(Class<?> type) {
        return all(type.getName(), type.getSimpleName(), type.getCanonicalName(), type.getModifiers(), type.toGenericString(),
                type.getSuperclass(), type.getInterfaces(), type.getDeclaringClass(), type.getEnclosingMethod(),
                type.getNestHost(), type.getPermittedSubclasses(), type.getRecordComponents(), type.isRecord(),
                type.getSigners(), type.getPackageName(), type.getModule().getName(), type.getAnnotations().length);
    }

    public static void main(String[] arguments) throws Exception {
        class Local {}
        for (Class<?> type : List.of(Shape.class, Pair.class, Other.class, Other[][].class, Note.class, Local.class,
                new Object() {}.getClass(), int.class, void.class, long[].class, Map.Entry.class)) {
            show(() -> facts(type));
            show(() -> all(sorted(type.getDeclaredMethods()), type.getDeclaredFields(), sorted(type.getDeclaredConstructors())));
        }
        show(() -> all(sorted(Reflection.class.getDeclaredClasses()), sorted(Other.class.getNestMembers())));

        Method add = Other.class.getDeclaredMethod("add", long.class, float.class);
        Field names = Other.class.getDeclaredField("names");
        Note note = Other.class.getAnnotation(Note.class);
        show(() -> all(note.text(), note.big(), note.reals(), add.toGenericString(), add.getParameterAnnotations()[0].length));
        show(() -> all(names.getGenericType(), names.getAnnotatedType(), add.getAnnotatedReturnType(), add.getParameters()));
        RecordComponent first = Pair.class.getRecordComponents()[0];
        show(() -> all(first.getAccessor(), first.getGenericType(), first.getAnnotation(Note.class).text(), first.getAnnotatedType()));
        show(() -> Pair.class.getDeclaredConstructors()[0].getParameters());

        Other other = new Other();
        show(() -> add.invoke(other, 'a', (byte) 2));
        show(() -> add.invoke(other, 1.0, 2));
        show(() -> add.invoke(other, "1", 2));
        show(() -> add.invoke(other, null, 2));
        show(() -> add.invoke(other, 1));
        show(() -> add.invoke("other", 1, 2));
        show(() -> add.invoke(null, 1, 2));
        show(() -> Shape.class.getMethod("name").invoke(other));
        show(() -> Other.class.getDeclaredMethod("fail", String.class).invoke(null, "on purpose"));
        show(() -> Other.class.getDeclaredMethod("fail", String.class).invoke(null, 1));
        show(() -> Other.class.getDeclaredConstructor(int.class).newInstance(0));
        show(() -> Number.class.getConstructor().newInstance());
        show(() -> String.class.getDeclaredField("value").get(""));
        attempt(() -> String.class.getDeclaredField("value").setAccessible(true));
        attempt(() -> Other.class.getDeclaredField("ID").set(null, 4));
        attempt(() -> { Field field = Pair.class.getDeclaredField("first"); field.setAccessible(true); field.set(new Pair<>(1), 2); });
        show(() -> {
            // Enough calls for the JDK to generate accessor classes.
            double sum = 0;
            Constructor<Other> constructor = Other.class.getDeclaredConstructor(int.class);
            for (int i = 1; i < 50; i++) sum += (double) add.invoke(constructor.newInstance(i), i, i);
            return sum;
        });
        show(() -> ((Comparable<?>) Proxy.newProxyInstance(null, new Class<?>[] {Comparable.class},
                (proxy, method, given) -> method.getName().length())).compareTo(null));

        for (String name : List.of("[I", "[[Ljava.lang.String;", "no.Such", "[Lno.Such;", "java/lang/String", "int", "[V", "")) {
            show(() -> Class.forName(name));
            show(() -> Class.forName(name, false, null));
        }
        for (Object array : all(new short[] {-2}, new float[] {1.5f}, new boolean[] {true}, new Integer[] {1}, "text", null)) {
            show(() -> all(Array.getLength(array), Array.get(array, 0)));
            show(() -> Array.get(array, 1));
            show(() -> Array.getLong(array, 0));
            show(() -> Array.getDouble(array, 0));
            show(() -> { Array.setInt(array, 0, 7); return array; });
            show(() -> { Array.set(array, 0, (byte) 3); return array; });
            show(() -> { Array.set(array, 0, null); return array; });
            attempt(() -> Array.set(array, -1, "text"));
        }
        show(() -> all(Array.newInstance(int[].class, 2), Array.newInstance(char.class, 1, 0)));
        show(() -> Array.newInstance(void.class, 1));
        show(() -> Array.newInstance(int.class, -1));
        show(() -> Array.newInstance(int.class, 1, -2));
        show(() -> Array.newInstance(int.class, new int[0]));
        show(() -> Array.newInstance(int[].class, new int[255]));
    }
}
