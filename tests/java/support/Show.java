package support;

import java.util.Arrays;

/** Prints what an expression gives or throws, after its line number, for comparing two JVMs. */
public final class Show {
    public interface Expression { Object get() throws Throwable; }

    public interface Statement { void run() throws Throwable; }

    public static void show(Expression expression) {
        System.out.println(callerLine() + ": " + outcome(expression));
    }

    public static void attempt(Statement statement) {
        System.out.println(callerLine() + ": " + outcome(() -> { statement.run(); return "done"; }));
    }

    public static Object[] all(Object... values) {
        return values;
    }

    /** Sorted text, for lists whose order is not specified. */
    public static Object[] sorted(Object[] values) {
        return Arrays.stream(values).map(String::valueOf).sorted().toArray();
    }

    private static int callerLine() {
        return new Throwable().getStackTrace()[2].getLineNumber();
    }

    private static String outcome(Expression expression) {
        String text;
        try {
            text = Arrays.deepToString(all(expression.get()));
        } catch (Throwable thrown) {
            text = "threw " + thrown;
            for (Throwable cause = thrown.getCause(); cause != null; cause = cause.getCause()) {
                text += ", caused by " + cause;
            }
        }
        // Identity hashes, and the numbers of hidden classes, differ from run to run.
        return text.replaceAll("@(0x)?\\p{XDigit}{4,}|(\\$\\d+)?/0x\\p{XDigit}+", "@");
    }
}
