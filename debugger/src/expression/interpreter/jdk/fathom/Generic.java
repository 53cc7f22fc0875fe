package jdk.fathom;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A type with its arguments, by name, so that no class is loaded for it. An array is called {@code [},
 * and its argument is its component. Null stands for a type that is not known, also among the arguments.
 */
record Generic(String name, List<Generic> arguments) {
    static final String ARRAY = "[";

    Generic argument(int index) {
        return index < arguments.size() ? arguments.get(index) : null;
    }

    /** Reads signatures (JVMS 4.7.9.1), and puts in what their type variables are bound to. */
    static final class Reader {
        private final String text;
        private final Map<String, Generic> bindings;
        private int position;

        Reader(String text, Map<String, Generic> bindings) {
            this.text = text;
            this.bindings = bindings;
        }

        boolean isAtEnd() {
            return position == text.length();
        }

        /** Whether the next type is a type variable, or an array of one. */
        boolean isAtVariable() {
            int element = position;
            while (text.charAt(element) == '[') {
                element++;
            }
            return text.charAt(element) == 'T';
        }

        boolean eat(char expected) {
            boolean found = !isAtEnd() && text.charAt(position) == expected;
            position += found ? 1 : 0;
            return found;
        }

        /** The names of the type parameters that a class or a method declares. */
        List<String> parameters() {
            List<String> names = new ArrayList<>();
            if (eat('<')) {
                while (!eat('>')) {
                    names.add(upTo(":"));
                    while (eat(':')) {
                        if (text.charAt(position) != ':') {
                            type();
                        }
                    }
                }
            }
            return names;
        }

        /** A wildcard counts as its bound. */
        Generic type() {
            return switch (text.charAt(position++)) {
                case '+', '-' -> type();
                case '[' -> {
                    Generic component = type();
                    yield component == null ? null : new Generic(ARRAY, List.of(component));
                }
                case 'T' -> {
                    Generic bound = bindings.get(upTo(";"));
                    position++;
                    yield bound;
                }
                case 'L' -> classType(upTo("<;.").replace('/', '.'));
                default -> null;
            };
        }

        private Generic classType(String name) {
            List<Generic> arguments = new ArrayList<>();
            if (eat('<')) {
                while (!eat('>')) {
                    arguments.add(type());
                }
            }
            if (eat('.')) {
                return classType(name + "$" + upTo("<;."));
            }
            position++;
            return new Generic(name, arguments);
        }

        private String upTo(String ends) {
            int start = position;
            while (ends.indexOf(text.charAt(position)) < 0) {
                position++;
            }
            return text.substring(start, position);
        }
    }
}
