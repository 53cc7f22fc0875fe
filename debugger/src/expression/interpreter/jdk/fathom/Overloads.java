package jdk.fathom;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/**
 * Overload resolution (JLS 15.12.2). It goes by the declared types and the accessible methods, as the
 * compiler does, and failing that by all methods, and then by the classes of the arguments.
 */
final class Overloads {
    record Choice(Executable method, boolean spreads) {}

    enum Wanted {
        ANY,
        STATIC,
        INSTANCE
    }

    private enum Phase {
        STRICT,
        BOXING,
        VARARGS
    }

    private final Context context;
    private final List<Class<?>> views;
    private final String name;
    private final Value[] arguments;

    Overloads(Context context, List<Class<?>> views, String name, Value[] arguments) {
        this.context = context;
        this.views = views;
        this.name = name;
        this.arguments = arguments;
    }

    Choice choose() {
        Choice choice = find(Wanted.ANY);
        if (choice == null) {
            throw mismatch();
        }
        return choice;
    }

    /** Null if no method takes the arguments. */
    Choice find(Wanted wanted) {
        List<Object> key = new ArrayList<>(List.of(views, name, wanted));
        for (Value argument : arguments) {
            key.add(argument.isClosure() ? ((Closure) argument.object()).identity() : argument.type());
            key.add(argument.actualType());
            key.add(argument.isInferred());
            key.add(context.isDoubtfulArray(argument));
        }
        Choice choice = context.choices.get(key);
        if (choice == null) {
            choice = search(wanted);
            context.choices.put(key, choice);
        }
        return choice.method == null ? null : choice;
    }

    private Choice search(Wanted wanted) {
        for (boolean byClass : new boolean[] {false, true}) {
            for (boolean opensAll : new boolean[] {false, true}) {
                for (Class<?> view : views) {
                    List<Executable> methods = new ArrayList<>();
                    for (Executable method : context.members.methods(view, name)) {
                        boolean isWanted =
                                wanted == Wanted.ANY || Members.isStatic(method) == (wanted == Wanted.STATIC);
                        if (isWanted && (opensAll || context.members.isAccessible(method))) {
                            methods.add(method);
                        }
                    }
                    for (Phase phase : Phase.values()) {
                        List<Executable> applicable = applicable(methods, phase, byClass);
                        if (!applicable.isEmpty()) {
                            return new Choice(mostSpecific(applicable, phase), phase == Phase.VARARGS);
                        }
                    }
                }
            }
        }
        return new Choice(null, false);
    }

    private List<Executable> applicable(List<Executable> methods, Phase phase, boolean byClass) {
        List<Executable> applicable = new ArrayList<>();
        for (Executable method : methods) {
            int count = method.getParameterCount();
            boolean takesAll = phase == Phase.VARARGS
                    ? method.isVarArgs() && arguments.length >= count - 1
                    : arguments.length == count;
            for (int i = 0; takesAll && i < arguments.length; i++) {
                takesAll = takes(expected(method, i, phase), arguments[i], phase, byClass);
            }
            if (takesAll) {
                applicable.add(method);
            }
        }
        return applicable;
    }

    private static boolean takes(Class<?> expected, Value argument, Phase phase, boolean byClass) {
        if (argument.isClosure()) {
            Method function = Members.functionOf(expected);
            // As a last resort: the parameter may be a type variable that stands for an interface.
            return byClass && expected == Object.class || function != null && ((Closure) argument.object()).fits(function);
        }
        return Conversions.converts(byClass ? argument.actualType() : argument.type(), expected, phase != Phase.STRICT);
    }

    private static Class<?> expected(Executable method, int index, Phase phase) {
        Class<?>[] parameters = method.getParameterTypes();
        int last = parameters.length - 1;
        return phase == Phase.VARARGS && index >= last ? parameters[last].getComponentType() : parameters[index];
    }

    private Executable mostSpecific(List<Executable> applicable, Phase phase) {
        for (Executable candidate : applicable) {
            boolean isBest = true;
            for (Executable other : applicable) {
                isBest &= other == candidate || isAsSpecific(candidate, other, phase);
            }
            if (isBest) {
                checkCertain(candidate, applicable, phase);
                return candidate;
            }
        }
        throw new Refusal("the call is ambiguous among " + listed(applicable) + "; add a cast");
    }

    private boolean isAsSpecific(Executable method, Executable other, Phase phase) {
        int width = Math.max(arguments.length, Math.max(method.getParameterCount(), other.getParameterCount()));
        for (int i = 0; i < width; i++) {
            Class<?> own = expected(method, i, phase);
            Class<?> others = expected(other, i, phase);
            Object argument = i < arguments.length ? arguments[i].object() : null;
            boolean isPreferred = Conversions.converts(own, others, false)
                    || argument instanceof Closure closure && closure.prefers(own, others);
            if (!isPreferred) {
                return false;
            }
        }
        return true;
    }

    /** The JDK's overloads for a class and its supertype do the same, except for arrays. The program's need not. */
    private void checkCertain(Executable chosen, List<Executable> applicable, Phase phase) {
        boolean isOfJdk = chosen.getDeclaringClass().getClassLoader() == null;
        for (int i = 0; i < arguments.length; i++) {
            boolean isArray = context.isDoubtfulArray(arguments[i]);
            if (isOfJdk ? !isArray : !arguments[i].isInferred()) {
                continue;
            }
            Class<?> own = expected(chosen, i, phase);
            if (isArray && chosen.isVarArgs() && i == arguments.length - 1 && own == Object[].class) {
                throw dependsOnTypeArgument("whether the array is spread");
            }
            for (Executable other : applicable) {
                Class<?> others = expected(other, i, phase);
                if (!others.isPrimitive() && others != own) {
                    throw dependsOnTypeArgument("the choice among " + listed(applicable));
                }
            }
        }
    }

    private Refusal dependsOnTypeArgument(String what) {
        return new Refusal(what + " for `" + name + "` depends on a type argument that is not known here; add a cast");
    }

    Refusal mismatch() {
        Class<?> owner = views.get(views.size() - 1);
        List<Executable> methods = context.members.methods(owner, name);
        String what = name.equals(Members.CONSTRUCTOR) ? "constructor" : "method `" + name + "`";
        if (methods.isEmpty()) {
            return new Refusal(owner.getTypeName() + " has no " + what);
        }
        StringJoiner given = new StringJoiner(", ", "(", ")");
        for (Value argument : arguments) {
            given.add(argument.typeName());
        }
        return new Refusal("no " + what + " of " + owner.getTypeName() + " takes " + given
                + "; there is " + listed(methods));
    }

    private static String listed(List<Executable> methods) {
        String[] overloads = new String[methods.size()];
        for (int i = 0; i < overloads.length; i++) {
            StringJoiner parameters = new StringJoiner(", ", "(", ")");
            for (Class<?> parameter : methods.get(i).getParameterTypes()) {
                parameters.add(parameter.getTypeName());
            }
            overloads[i] = parameters.toString();
        }
        Arrays.sort(overloads);
        return String.join(", ", overloads);
    }
}
