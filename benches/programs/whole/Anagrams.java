import java.lang.reflect.Method;

/** Has Clojure find the anagrams among made-up words. */
public final class Anagrams {
    private static final String SCRIPT = """
            (let [word (fn [n] (apply str (map #(char (+ 97 (mod (quot (* n 2654435761) %) 13))) [1 17 293 4999 84991])))
                  families (fn [words] (->> words distinct (group-by frequencies) vals (filter next)))]
              (reduce + (for [round (range 12)]
                          (->> (range (* round 30000) (* (inc round) 30000)) (map word) families (map count) (reduce +)))))
            """;

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Method main = Class.forName("clojure.main").getMethod("main", String[].class);
        main.invoke(null, (Object) new String[] {"-e", SCRIPT});
    }
}
