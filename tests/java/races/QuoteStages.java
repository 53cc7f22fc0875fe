import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Order violation: the caller joins the stage that fetches a price, not the dependent stage that stores it, so it can
 * read the field too early.
 */
public class QuoteStages {
    private final ExecutorService pool = Executors.newSingleThreadExecutor();
    private volatile Integer stored;

    static Integer fetchPrice() {
        return 120;
    }

    void store(Integer price) {
        stored = price;
    }

    Integer buggyRefresh() {
        CompletableFuture<Integer> price = CompletableFuture.supplyAsync(QuoteStages::fetchPrice, pool);
        price.thenAccept(this::store);
        price.join();
        return stored;
    }

    Integer fixedRefresh() {
        CompletableFuture<Integer> price = CompletableFuture.supplyAsync(QuoteStages::fetchPrice, pool);
        price.thenAccept(this::store).join();
        return stored;
    }

    public static void main(String[] args) {
        QuoteStages quotes = new QuoteStages();
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Supplier<Integer> refresh = fixed ? quotes::fixedRefresh : quotes::buggyRefresh;
        Integer price = refresh.get();
        quotes.pool.shutdown();
        if (!fetchPrice().equals(price)) {
            throw new AssertionError("the price after a refresh is " + price);
        }
    }
}
