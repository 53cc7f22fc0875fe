import static java.util.stream.Collectors.averagingInt;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** Summarises a population with streams and collectors. */
public class Census {
    record Person(String town, int age, List<String> languages) {}

    record Cohort(String town, int decade) {}

    static long summarise(List<Person> people) {
        var ages = people.stream().collect(groupingBy(Person::town, averagingInt(Person::age)));
        var cohorts = people.stream()
                .collect(groupingBy(p -> new Cohort(p.town(), p.age() / 10), counting()));
        var towns = people.stream()
                .collect(partitioningBy(p -> p.age() > 88, mapping(Person::town, toSet())));
        String spoken = people.stream()
                .filter(person -> person.age() >= 18)
                .flatMap(person -> person.languages().stream())
                .distinct()
                .sorted()
                .collect(joining(","));
        long pairs = cohorts.values().stream().mapToLong(size -> size * (size - 1) / 2).sum();
        return Objects.hash(ages, pairs, towns, spoken);
    }

    static Person person(int id) {
        List<String> languages = List.of("language" + id % 7, "language" + id % 23);
        return new Person("town" + id * 31 % 41, id * 37 % 97, languages);
    }

    public static void main(String[] args) {
        List<Person> people = IntStream.range(0, 3000).mapToObj(Census::person).toList();
        Harness.run(() -> summarise(people));
    }
}
