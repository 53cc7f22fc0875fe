import java.text.SimpleDateFormat;
import java.time.Instant;
import java.util.Date;
import java.util.Locale;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * Race in a collection: two tasks share a SimpleDateFormat, whose calendar holds the date being formatted. One
 * invoice can get parts of the other's date.
 */
public class InvoiceDates {
    private static final SimpleDateFormat SHARED = newFormat();

    static SimpleDateFormat newFormat() {
        SimpleDateFormat format = new SimpleDateFormat("yyyy-MM-dd", Locale.ROOT);
        format.setTimeZone(TimeZone.getTimeZone("UTC"));
        return format;
    }

    static String buggyFormat(Date date) {
        return SHARED.format(date);
    }

    static String fixedFormat(Date date) {
        return newFormat().format(date);
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Function<Date, String> format = fixed ? InvoiceDates::fixedFormat : InvoiceDates::buggyFormat;
        Date march = Date.from(Instant.parse("2021-03-04T12:00:00Z"));
        Date november = Date.from(Instant.parse("2022-11-25T12:00:00Z"));
        String heading = format.apply(Date.from(Instant.parse("2023-01-31T12:00:00Z")));
        ExecutorService pool = Executors.newFixedThreadPool(2);
        CompletableFuture<String> first = CompletableFuture.supplyAsync(() -> format.apply(march), pool);
        CompletableFuture<String> second = CompletableFuture.supplyAsync(() -> format.apply(november), pool);
        pool.shutdown();
        String statement;
        try {
            statement = String.join(" ", heading, first.join(), second.join());
        } catch (CompletionException e) {
            throw new AssertionError("formatting failed", e.getCause());
        }
        if (!statement.equals("2023-01-31 2021-03-04 2022-11-25")) {
            throw new AssertionError("wrong dates: " + statement);
        }
    }
}
