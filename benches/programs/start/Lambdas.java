import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Links a few lambdas and a string concatenation, as most programs do early on. */
public class Lambdas {
    public static void main(String[] args) {
        List<String> units = new ArrayList<>(List.of("league", "fathom", "cable", "foot"));
        units.removeIf(unit -> unit.startsWith("c"));
        units.sort(Comparator.comparing(String::length));
        units.forEach(unit -> System.out.println(unit + " has " + unit.length() + " letters"));
    }
}
