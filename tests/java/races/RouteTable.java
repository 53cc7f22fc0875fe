import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Race in a collection: a plug-in adds a route to a HashMap while a request looks up an old one. If the map is being
 * resized, the look-up finds nothing. The program first parses its routes with a regular expression.
 */
public class RouteTable {
    // Twelve routes fill a default HashMap to its threshold.
    private static final String ROUTES = """
            /home=Home /login=Login /logout=Logout /cart=Cart /orders=Orders /search=Search
            /help=Help /terms=Terms /profile=Profile /offers=Offers /returns=Returns /status=Status
            """;

    static Map<String, String> buggyTable() {
        return new HashMap<>();
    }

    static Map<String, String> fixedTable() {
        return new ConcurrentHashMap<>();
    }

    public static void main(String[] args) throws InterruptedException {
        Map<String, String> table = args.length > 0 && args[0].equals("fixed") ? fixedTable() : buggyTable();
        Matcher route = Pattern.compile("(?<path>/\\p{Lower}+)=(?<handler>\\p{Alpha}+)").matcher(ROUTES);
        while (route.find()) {
            table.put(route.group("path"), route.group("handler"));
        }
        String[] handler = new String[1];
        Thread request = new Thread(() -> handler[0] = table.get("/orders"), "request");
        Thread plugin = new Thread(() -> table.put("/reviews", "Reviews"), "plug-in");
        request.start();
        plugin.start();
        request.join();
        plugin.join();
        if (!"Orders".equals(handler[0])) {
            throw new AssertionError("/orders was routed to " + handler[0]);
        }
    }
}
