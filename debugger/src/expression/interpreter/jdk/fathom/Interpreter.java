package jdk.fathom;

import java.lang.reflect.UndeclaredThrowableException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Runs a snippet: an expression whose names the debugger has resolved. The request and the reply are
 * laid out as {@code eval/snippet/mod.rs} says.
 *
 * <p>No class here has a lambda, because a replay would link it anew for each snippet.
 */
public final class Interpreter implements Consumer<Object[]> {
    private static final int SNIPPET = 0;
    private static final int REPLY = 1;
    private static final int LONGEST_DESCRIPTION = 10_000;

    /** Called by the loader. */
    public Interpreter() {}

    @Override
    public void accept(Object[] request) {
        Node snippet = Node.read(ByteBuffer.wrap((byte[]) request[SNIPPET]));
        Context context = new Context(request, snippet.text());
        Frame frame = new Frame(context, new Value[(int) snippet.number()], false);
        List<Object> reply = new ArrayList<>();
        try {
            Statements.execute(frame, snippet.part(0));
            Value result = Expressions.evaluate(frame, snippet.part(1));
            if (result.isClosure()) {
                throw Closure.needsType();
            }
            boolean isObject = !result.type().isPrimitive() && result.object() != null;
            if (context.describesResult && isObject) {
                String descriptor = result.actualType().descriptorString();
                reply.addAll(List.of("described", descriptor, description(result.object())));
            } else {
                reply.add("returned");
                add(reply, result);
            }
        } catch (Throwable thrown) {
            reply.addAll(failure(thrown));
        } finally {
            context.end();
        }
        for (Node assigned : snippet.part(2).parts()) {
            add(reply, frame.slots[(int) assigned.number()]);
        }
        request[REPLY] = reply.toArray();
    }

    private static void add(List<Object> reply, Value value) {
        Class<?> type = value.type();
        reply.add(type == Value.Null.class ? "" : type.descriptorString());
        reply.add(type.isPrimitive() ? Long.toString(Numbers.bits(value.object())) : value.object());
    }

    private static List<String> failure(Throwable thrown) {
        // A proxy wraps a checked exception that its interface does not declare.
        if (thrown instanceof UndeclaredThrowableException && thrown.getCause() != null) {
            return failure(thrown.getCause());
        }
        String message = thrown.getMessage();
        if (thrown instanceof Refusal) {
            return List.of("refused", "", message);
        }
        String name = thrown.getClass().getName();
        return List.of("threw", "", message == null ? name : name + ": " + shortened(message));
    }

    private static String description(Object object) {
        return shortened(object instanceof Object[] array ? Arrays.deepToString(array) : "" + object);
    }

    private static String shortened(String text) {
        return text.length() > LONGEST_DESCRIPTION ? text.substring(0, LONGEST_DESCRIPTION) + "\u2026" : text;
    }
}
