import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Deadlock: sales take the stock's ReentrantLock and then the ledger's, but a refund takes them the other way round.
 * Both clerks first make 2,000 sales in the right order.
 */
public class WarehouseLocks {
    private final Lock stockLock = new ReentrantLock();
    private final Lock ledgerLock = new ReentrantLock();
    private int stock = 5_000;
    private int sold;

    void move(Lock outer, Lock inner, int items) {
        outer.lock();
        try {
            inner.lock();
            try {
                stock -= items;
                sold += items;
            } finally {
                inner.unlock();
            }
        } finally {
            outer.unlock();
        }
    }

    void buggyRefund() {
        move(ledgerLock, stockLock, -1);
    }

    void fixedRefund() {
        move(stockLock, ledgerLock, -1);
    }

    void sellAll() {
        for (int sale = 0; sale < 2_000; sale++) {
            move(stockLock, ledgerLock, 1);
        }
    }

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        WarehouseLocks shop = new WarehouseLocks();
        Runnable refund = args.length > 0 && args[0].equals("fixed") ? shop::fixedRefund : shop::buggyRefund;
        ExecutorService clerks = Executors.newFixedThreadPool(2);
        Future<?> firstShift = clerks.submit(shop::sellAll);
        Future<?> secondShift = clerks.submit(shop::sellAll);
        firstShift.get();
        secondShift.get();
        Future<?> lateRefund = clerks.submit(refund);
        Future<?> lateSale = clerks.submit(() -> shop.move(shop.stockLock, shop.ledgerLock, 1));
        clerks.shutdown();
        lateRefund.get();
        lateSale.get();
        if (shop.stock != 1_000 || shop.sold != 4_000) {
            throw new AssertionError(shop.stock + " in stock and " + shop.sold + " sold");
        }
    }
}
