import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Trusted sleep: the caller sleeps for 50 ms in place of joining the thread that fills the cache. */
public class CacheWarmUp {
    private final Map<String, String> capitals = new ConcurrentHashMap<>();
    private final Thread loader = new Thread(this::load, "loader");

    void load() {
        capitals.put("Kenya", "Nairobi");
        capitals.put("Norway", "Oslo");
        capitals.put("Peru", "Lima");
    }

    void buggyWarmUp() throws InterruptedException {
        loader.start();
        Thread.sleep(50);
    }

    void fixedWarmUp() throws InterruptedException {
        loader.start();
        loader.join();
    }

    public static void main(String[] args) throws InterruptedException {
        CacheWarmUp cache = new CacheWarmUp();
        if (args.length > 0 && args[0].equals("fixed")) {
            cache.fixedWarmUp();
        } else {
            cache.buggyWarmUp();
        }
        if (!"Lima".equals(cache.capitals.get("Peru"))) {
            throw new AssertionError("the cache is still cold");
        }
    }
}
