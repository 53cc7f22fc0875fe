import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Four threads compute and allocate for as many seconds as the argument says. */
public class Workers {
    private static volatile boolean isOver;

    private static long unit() {
        TreeMap<Integer, Long> totals = new TreeMap<>();
        for (int i = 0; i < 20_000; i++) {
            totals.merge(i * 7919 % 1009, (long) i, Long::sum);
        }
        return totals.values().stream().reduce(0L, (sum, total) -> sum * 31 + total);
    }

    public static void main(String[] args) throws Exception {
        Callable<Long> work = () -> {
            long result;
            do {
                result = unit();
            } while (!isOver);
            return result;
        };
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Future<Long>> results = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            results.add(pool.submit(work));
        }
        Thread.sleep(Long.parseLong(args[0]) * 1000);
        isOver = true;
        for (Future<Long> result : results) {
            System.out.println(result.get());
        }
        pool.shutdown();
    }
}
