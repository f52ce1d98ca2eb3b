package io.mongowatch.model.collection;

import io.mongowatch.detect.Facts;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Indexes as tests write them, such as {@code a:1 b:-1 UNIQUE}. */
public final class Indexes {
    private Indexes() {}

    /** An {@code idle} one has not been used for eight days, and a {@code new} one for the minute that it has had. */
    public static Index of(String text) {
        List<String> words = List.of(text.split(" "));
        List<Index.Field> key = words.stream()
                .filter(word -> word.contains(":"))
                .map(word -> new Index.Field(word.split(":")[0], word.split(":")[1]))
                .toList();
        return new Index(
                key.equals(List.of(new Index.Field("_id", "1"))) ? "_id_" : Index.defaultName(key),
                key,
                Stream.of(Index.Trait.values())
                        .filter(trait -> words.contains(trait.name()))
                        .collect(Collectors.toSet()),
                words.contains("french") ? new Collation(Map.of("locale", "\"fr\"")) : Collation.SIMPLE,
                words.contains("patchy") ? "it is missing on b" : "",
                words.contains("idle") || words.contains("new") ? 0 : 9,
                words.contains("new") ? 60 : 8 * 86_400);
    }

    /** Those of {@link Facts#ORDERS}, with semicolons between them, as counted on every member. */
    public static IndexUse read(long atMillis, String texts) {
        List<Index> indexes = Stream.of(texts.split(";"))
                .filter(text -> !text.isBlank())
                .map(text -> of(text.strip()))
                .toList();
        return new IndexUse(atMillis, Facts.ORDERS, indexes, "", true);
    }
}
