package jdk.fathom;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** Finds fields and methods, whatever their access. It serves one snippet, as classes may be redefined. */
final class Members {
    static final String CONSTRUCTOR = "<init>";

    @SuppressWarnings("unchecked")
    private static final BiFunction<Class<?>, String, List<Member>> LOADER =
            (BiFunction<Class<?>, String, List<Member>>) Members.class.getClassLoader();

    final Class<?> frameClass;
    private final Map<List<Object>, List<Member>> declared = new ConcurrentHashMap<>();
    private final Map<Class<?>, List<Class<?>>> supertypes = new ConcurrentHashMap<>();
    private final Map<Object, String> signatures = new ConcurrentHashMap<>();

    Members(Class<?> frameClass) {
        this.frameClass = frameClass;
    }

    static boolean isStatic(Member member) {
        return Modifier.isStatic(member.getModifiers());
    }

    private List<Member> declared(Class<?> owner, String name) {
        List<Object> key = List.of(owner, name);
        List<Member> found = declared.get(key);
        if (found == null) {
            found = LOADER.apply(owner, name);
            declared.put(key, found);
        }
        return found;
    }

    /** A class and all its supertypes, each once: classes before interfaces, nearest first. */
    List<Class<?>> supertypes(Class<?> type) {
        List<Class<?>> found = supertypes.get(type);
        if (found != null) {
            return found;
        }
        found = new ArrayList<>();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            found.add(each);
        }
        for (int next = 0; next < found.size(); next++) {
            for (Class<?> parent : found.get(next).getInterfaces()) {
                if (!found.contains(parent)) {
                    found.add(parent);
                }
            }
        }
        if (type.isInterface()) {
            found.add(Object.class);
        }
        supertypes.put(type, found);
        return found;
    }

    /** Where a value's members are looked for: in its declared type, and then in its class. */
    static List<Class<?>> views(Value value) {
        if (value.type().isPrimitive() || value.isClosure()) {
            throw new Refusal(value.typeName() + " has no fields or methods");
        }
        Class<?> actual = value.object() == null ? value.type() : value.object().getClass();
        return actual == value.type() ? List.of(actual) : List.of(value.type(), actual);
    }

    /** Null if there is none. */
    Field field(Class<?> type, String name) {
        for (Class<?> owner : supertypes(type)) {
            for (Member member : declared(owner, name)) {
                if (member instanceof Field field) {
                    return field;
                }
            }
        }
        return null;
    }

    /** The overloads, without those that are overridden or not inherited. */
    List<Executable> methods(Class<?> type, String name) {
        List<Executable> methods = new ArrayList<>();
        List<Executable> bridges = new ArrayList<>();
        List<Class<?>> owners = name.equals(CONSTRUCTOR) ? List.of(type) : supertypes(type);
        for (Class<?> owner : owners) {
            for (Member member : declared(owner, name)) {
                if (!(member instanceof Executable method)) {
                    continue;
                }
                if (method instanceof Method plain && plain.isBridge()) {
                    bridges.add(method);
                    continue;
                }
                boolean isInherited = owner == type || !(owner.isInterface() && isStatic(method));
                // A bridge with no other method beside it only makes the inherited one public.
                boolean isOverridden = !methods.isEmpty() && hasLike(bridges, method) && takesTypeVariable(method);
                if (isInherited && !isOverridden && !hasLike(methods, method)) {
                    methods.add(method);
                }
            }
        }
        return methods;
    }

    private boolean takesTypeVariable(Executable method) {
        String signature = signature(method);
        return signature.contains("(T") || signature.contains(";T");
    }

    private static boolean hasLike(List<Executable> methods, Executable method) {
        for (Executable other : methods) {
            if (Arrays.equals(other.getParameterTypes(), method.getParameterTypes())) {
                return true;
            }
        }
        return false;
    }

    /** Whether the compiler would let the frame's class use it. */
    boolean isAccessible(Member member) {
        int modifiers = member.getModifiers();
        Class<?> owner = member.getDeclaringClass();
        if (Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers) && owner.isAssignableFrom(frameClass)) {
            return true;
        }
        boolean isInPackage = owner.getPackageName().equals(frameClass.getPackageName());
        return isInPackage && (!Modifier.isPrivate(modifiers) || owner.isNestmateOf(frameClass));
    }

    /** The generic signature of a class or a member, or nothing. Reflection's own view of it loads classes. */
    String signature(Object declaration) {
        String signature = signatures.get(declaration);
        if (signature == null) {
            String getter = declaration instanceof Class ? "getGenericSignature0" : "getGenericSignature";
            try {
                signature = (String) ((Method) declared(declaration.getClass(), getter).get(0)).invoke(declaration);
            } catch (ReflectiveOperationException e) {
                throw new InternalError(e);
            }
            signature = signature == null ? "" : signature;
            signatures.put(declaration, signature);
        }
        return signature;
    }

    /** Runs this very method, and not an override. */
    Object invokeSpecial(Method method, Object receiver, Object[] arguments) throws Throwable {
        var lookup = (MethodHandles.Lookup) field(MethodHandles.Lookup.class, "IMPL_LOOKUP").get(null);
        var handle = lookup.unreflectSpecial(method, method.getDeclaringClass());
        return handle.asFixedArity().bindTo(receiver).invokeWithArguments(arguments);
    }

    /** The abstract method of a functional interface. Otherwise null. */
    static Method functionOf(Class<?> type) {
        Method found = null;
        for (Method method : type.isInterface() ? type.getMethods() : new Method[0]) {
            if (!Modifier.isAbstract(method.getModifiers()) || isOfObject(method)) {
                continue;
            }
            if (found == null) {
                found = method;
            } else if (!found.getName().equals(method.getName())
                    || found.getParameterCount() != method.getParameterCount()) {
                return null;
            }
        }
        return found;
    }

    private static boolean isOfObject(Method method) {
        return switch (method.getName()) {
            case "equals" -> Arrays.equals(method.getParameterTypes(), new Class<?>[] {Object.class});
            case "hashCode", "toString" -> method.getParameterCount() == 0;
            default -> false;
        };
    }
}
