package io.mongowatch.model;

import java.util.List;
import java.util.stream.Stream;

/**
 * A metric family. Every series also gets the {@code cluster} label, and the name gets the prefix {@code mongowatch_}.
 */
public record Metric(String name, String help, List<String> labels) {
    public static Metric of(String name, String help, String... labels) {
        return new Metric("mongowatch_" + name, help, List.of(labels));
    }

    /** A metric whose first labels are {@code database} and {@code collection}. */
    public static Metric perCollection(String name, String help, String... more) {
        return of(
                name,
                help,
                Stream.concat(Stream.of("database", "collection"), Stream.of(more))
                        .toArray(String[]::new));
    }

    public boolean isCounter() {
        return name.endsWith("_total");
    }
}
