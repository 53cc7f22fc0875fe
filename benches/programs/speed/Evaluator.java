import java.util.Random;

/** Interprets a syntax tree that is made of records. */
public class Evaluator {
    sealed interface Node {
        long evaluate(Scope scope);
    }

    record Scope(int name, long value, Scope outer) {
        long find(int wanted) {
            return name == wanted || outer == null ? value : outer.find(wanted);
        }
    }

    record Literal(long value) implements Node {
        public long evaluate(Scope scope) {
            return value;
        }
    }

    record Variable(int name) implements Node {
        public long evaluate(Scope scope) {
            return scope.find(name);
        }
    }

    enum Operator { PLUS, MINUS, TIMES }

    record Binary(Operator operator, Node left, Node right) implements Node {
        public long evaluate(Scope scope) {
            long a = left.evaluate(scope);
            long b = right.evaluate(scope);
            return switch (operator) {
                case PLUS -> a + b;
                case MINUS -> a - b;
                case TIMES -> a * b;
            };
        }
    }

    record IfEven(Node test, Node then, Node otherwise) implements Node {
        public long evaluate(Scope scope) {
            return (test.evaluate(scope) % 2 == 0 ? then : otherwise).evaluate(scope);
        }
    }

    record Let(int name, Node value, Node body) implements Node {
        public long evaluate(Scope scope) {
            return body.evaluate(new Scope(name, value.evaluate(scope), scope));
        }
    }

    static Node grow(Random random, int depth) {
        if (depth == 0) {
            int small = random.nextInt(4);
            return random.nextBoolean() ? new Literal(small + 1) : new Variable(small);
        }
        Node first = grow(random, depth - 1);
        Node second = grow(random, depth - 1);
        return switch (random.nextInt(5)) {
            case 0 -> new IfEven(first, second, grow(random, depth - 1));
            case 1 -> new Let(random.nextInt(4), first, second);
            default -> new Binary(Operator.values()[random.nextInt(3)], first, second);
        };
    }

    public static void main(String[] args) {
        Node program = grow(new Random(4), 9);
        Harness.run(() -> {
            long checksum = 0;
            for (int input = 0; input < 50; input++) {
                checksum = checksum * 31 + program.evaluate(new Scope(0, input, null));
            }
            return checksum;
        });
    }
}
