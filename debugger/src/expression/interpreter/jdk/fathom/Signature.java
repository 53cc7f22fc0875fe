package jdk.fathom;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The generic types of a method or a field, as a member of some type. Type arguments pass from that type
 * to the member. Those of a generic method are not inferred: values of such a type are {@code INFERRED}.
 */
final class Signature {
    private final Context context;
    private final List<Generic> parameters = new ArrayList<>();
    private final List<Boolean> areVariables = new ArrayList<>();
    private Generic result;
    private boolean isResultVariable;

    Signature(Context context, Member member, Value owner) {
        this.context = context;
        // The signature of a constructor leaves out the enclosing instance, and its type arguments are not known.
        String text = member instanceof Constructor ? "" : context.members.signature(member);
        if (text.isEmpty()) {
            return;
        }
        Map<String, Generic> bindings = new HashMap<>();
        if (owner != null) {
            bindings = bindings(context, owner.type(), owner.generic(), member.getDeclaringClass());
        }
        Generic.Reader reader = new Generic.Reader(text, bindings);
        if (member instanceof Executable) {
            for (String own : reader.parameters()) {
                bindings.remove(own);
            }
            reader.eat('(');
            while (!reader.eat(')')) {
                areVariables.add(reader.isAtVariable());
                parameters.add(reader.type());
            }
        }
        isResultVariable = reader.isAtVariable();
        result = reader.type();
    }

    /** What the type parameters of {@code wanted}, which is a supertype of {@code type}, stand for. */
    private static Map<String, Generic> bindings(Context context, Class<?> type, Generic generic, Class<?> wanted) {
        Map<String, Generic> bindings = new HashMap<>();
        Generic.Reader reader = new Generic.Reader(context.members.signature(type), bindings);
        List<String> names = reader.parameters();
        for (int i = 0; generic != null && generic.name().equals(type.getName()) && i < names.size(); i++) {
            bindings.put(names.get(i), generic.argument(i));
        }
        if (type == wanted) {
            return bindings;
        }
        List<Class<?>> parents = new ArrayList<>();
        parents.add(type.getSuperclass());
        parents.addAll(List.of(type.getInterfaces()));
        for (Class<?> parent : parents) {
            Generic arguments = reader.isAtEnd() ? null : reader.type();
            if (parent != null && wanted.isAssignableFrom(parent)) {
                return bindings(context, parent, arguments, wanted);
            }
        }
        return new HashMap<>();
    }

    /** The type of the elements of an {@code Iterable}. */
    static Generic elementOf(Context context, Value iterable) {
        return bindings(context, iterable.type(), iterable.generic(), Iterable.class).get("T");
    }

    static Value ofField(Context context, Field field, Value owner, Object object) {
        return new Signature(context, field, owner).result(field.getType(), object);
    }

    Generic parameter(int index) {
        return index < parameters.size() ? parameters.get(index) : null;
    }

    Generic result() {
        return result;
    }

    Value parameter(int index, Class<?> erased, Object object) {
        boolean isVariable = index < parameters.size() && areVariables.get(index);
        Generic generic = parameter(index);
        return isVariable ? typed(context, generic, erased, object) : Value.of(erased, object).with(generic);
    }

    Value result(Class<?> erased, Object object) {
        return isResultVariable ? typed(context, result, erased, object) : Value.of(erased, object).with(result);
    }

    /** A value whose type is a type variable that stands for {@code generic}. */
    static Value typed(Context context, Generic generic, Class<?> erased, Object object) {
        Class<?> type = generic == null ? null : classOf(context, generic, object == null ? null : object.getClass());
        return type == null ? Value.inferred(erased, object) : Value.of(type, object).with(generic);
    }

    /** Looks among the supertypes of a class, or if that is null in the JDK. Null if it is not there. */
    static Class<?> classOf(Context context, Generic generic, Class<?> subtype) {
        if (subtype == null) {
            return context.inLibrary(generic.name());
        }
        for (Class<?> type : context.members.supertypes(subtype)) {
            if (type.getName().equals(generic.name())) {
                return type;
            }
        }
        return null;
    }
}
