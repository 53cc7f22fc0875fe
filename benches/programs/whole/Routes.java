import java.lang.reflect.Method;

/** Has Rhino find the shortest routes through a grid, in JavaScript. */
public final class Routes {
    private static final String SCRIPT = """
            function distances(size, seed) {
              var best = {'0,0': 0}, open = [{x: 0, y: 0}];
              while (open.length > 0) {
                var from = open.shift();
                [[1, 0], [0, 1], [-1, 0], [0, -1]].forEach(function (step) {
                  var to = {x: from.x + step[0], y: from.y + step[1]}, key = to.x + ',' + to.y;
                  var cost = best[from.x + ',' + from.y] + 1 + (to.x * 7 + to.y * seed) % 9;
                  if (Math.min(to.x, to.y) >= 0 && Math.max(to.x, to.y) < size && !(best[key] <= cost)) {
                    best[key] = cost;
                    open.push(to);
                  }
                });
              }
              return Object.keys(best).reduce(function (sum, key) { return sum + best[key]; }, 0);
            }
            var total = 0;
            for (var seed = 1; seed <= 200; seed++) total += distances(40, seed);
            print(total);
            """;

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Method shell = Class.forName("org.mozilla.javascript.tools.shell.Main").getMethod("main", String[].class);
        shell.invoke(null, (Object) new String[] {"-e", SCRIPT});
    }
}
