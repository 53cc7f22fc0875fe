package jdk.fathom;

/** The primitive types, and the operators on them. Values are passed in their boxes. */
final class Numbers {
    private static final String LETTERS = "ZBCSIJFD";
    /** In the order of widening. */
    private static final Class<?>[] PRIMITIVES = {
        boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class
    };
    private static final Class<?>[] BOXES = {
        Boolean.class, Byte.class, Character.class, Short.class, Integer.class, Long.class, Float.class, Double.class
    };

    private Numbers() {}

    private static int indexIn(Class<?>[] types, Class<?> type) {
        int index = types.length - 1;
        while (index >= 0 && types[index] != type) {
            index--;
        }
        return index;
    }

    static Class<?> typeOf(char letter) {
        return letter == 'V' ? void.class : PRIMITIVES[LETTERS.indexOf(letter)];
    }

    /** The primitive that a type is, or is the box of. Otherwise null. */
    static Class<?> unboxed(Class<?> type) {
        if (type.isPrimitive()) {
            return type == void.class ? null : type;
        }
        int index = indexIn(BOXES, type);
        return index < 0 ? null : PRIMITIVES[index];
    }

    static Class<?> boxed(Class<?> type) {
        int index = indexIn(PRIMITIVES, type);
        return index < 0 ? type : BOXES[index];
    }

    static boolean widens(Class<?> from, Class<?> to) {
        return from == to
                || from != boolean.class
                        && to != char.class
                        && !(from == char.class && to == short.class)
                        && indexIn(PRIMITIVES, from) < indexIn(PRIMITIVES, to);
    }

    /** Whether a constant may be narrowed to a type without a cast. */
    static boolean fits(Value value, Class<?> to) {
        return value.isConstant()
                && value.type().isPrimitive()
                && widens(value.type(), int.class)
                && widens(to, int.class)
                && number(cast(value.object(), to)).intValue() == number(value.object()).intValue();
    }

    /** Of a {@code float}, those of the equal {@code double}. */
    static long bits(Object value) {
        if (value instanceof Float || value instanceof Double) {
            return Double.doubleToRawLongBits(number(value).doubleValue());
        }
        if (value == null || value instanceof Boolean) {
            return Boolean.TRUE.equals(value) ? 1 : 0;
        }
        return number(value).longValue();
    }

    static Object ofBits(Class<?> type, long bits) {
        if (type == float.class || type == double.class) {
            return cast(Double.longBitsToDouble(bits), type);
        }
        return type == boolean.class ? (Object) (bits != 0) : cast(bits, type);
    }

    private static Number number(Object value) {
        if (value instanceof Boolean) {
            throw new Refusal("expected a number, not boolean");
        }
        return value instanceof Character letter ? Integer.valueOf(letter) : (Number) value;
    }

    static Object cast(Object value, Class<?> to) {
        if (to == boolean.class && value instanceof Boolean truth) {
            return truth.booleanValue();
        }
        Number number = number(value);
        return switch (LETTERS.charAt(indexIn(PRIMITIVES, to))) {
            case 'B' -> number.byteValue();
            case 'C' -> (char) number.intValue();
            case 'S' -> number.shortValue();
            case 'I' -> number.intValue();
            case 'J' -> number.longValue();
            case 'F' -> number.floatValue();
            case 'D' -> number.doubleValue();
            default -> throw new Refusal("expected a boolean, not a number");
        };
    }

    private static Class<?> promoted(Object left, Object right) {
        int wider = Math.max(indexIn(BOXES, left.getClass()), indexIn(BOXES, right.getClass()));
        return PRIMITIVES[Math.max(wider, indexIn(PRIMITIVES, int.class))];
    }

    static Object unary(String operator, Object value) {
        return switch (operator) {
            case "Not" -> !(Boolean) cast(value, boolean.class);
            case "Plus" -> cast(value, promoted(value, value));
            case "Minus" -> binary("*", value, -1);
            default -> binary("^", value, -1);
        };
    }

    static Object binary(String operator, Object left, Object right) {
        if (left instanceof Boolean a && right instanceof Boolean b) {
            return logic(operator, a, b);
        }
        boolean isShift = operator.startsWith("<<") || operator.startsWith(">>");
        Class<?> type = promoted(left, right);
        Object result;
        if (type == float.class || type == double.class) {
            // A double has more than twice a float's digits, so rounding twice gives the float's own result.
            result = real(operator, number(cast(left, type)).doubleValue(), number(cast(right, type)).doubleValue());
        } else if (isShift) {
            return shift(operator, number(left), number(right).intValue());
        } else {
            result = whole(operator, number(left).longValue(), number(right).longValue());
        }
        return result instanceof Boolean ? result : cast(result, type);
    }

    private static boolean logic(String operator, boolean a, boolean b) {
        return switch (operator) {
            case "&" -> a & b;
            case "|" -> a | b;
            case "^", "!=" -> a != b;
            case "==" -> a == b;
            default -> throw new Refusal("`" + operator + "` does not take booleans");
        };
    }

    private static Object shift(String operator, Number value, int distance) {
        if (value instanceof Long wide) {
            return switch (operator) {
                case "<<" -> wide << distance;
                case ">>" -> wide >> distance;
                default -> wide >>> distance;
            };
        }
        return switch (operator) {
            case "<<" -> value.intValue() << distance;
            case ">>" -> value.intValue() >> distance;
            default -> value.intValue() >>> distance;
        };
    }

    private static Object whole(String operator, long a, long b) {
        return switch (operator) {
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "/" -> a / b;
            case "%" -> a % b;
            case "&" -> a & b;
            case "|" -> a | b;
            case "^" -> a ^ b;
            default -> real(operator, Long.compare(a, b), 0);
        };
    }

    private static Object real(String operator, double a, double b) {
        return switch (operator) {
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "/" -> a / b;
            case "%" -> a % b;
            case "==" -> a == b;
            case "!=" -> a != b;
            case "<" -> a < b;
            case "<=" -> a <= b;
            case ">" -> a > b;
            case ">=" -> a >= b;
            default -> throw new Refusal("`" + operator + "` takes whole numbers");
        };
    }
}
