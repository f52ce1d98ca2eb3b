package io.mongowatch.lab.advice;

import static io.mongowatch.lab.cluster.Documents.doc;

import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.Document;

/**
 * A shape of a seeded workload.
 *
 * @param command a find without its collection, with the values of some documents
 * @param ideal the index that would be written for it alone, or one for each branch of its {@code $or}
 */
record SeededQuery(Function<Supplier<Document>, Document> command, List<Document> ideal) {
    private static final Document CASELESS = doc("locale", "en", "strength", 2);

    /** The indexes that a collection has from the start. */
    static final List<Document> EXISTING = List.of(
            doc("key", doc("status", 1), "name", "status_1"),
            doc("key", doc("created", -1), "name", "created_-1"),
            doc("key", doc("category", 1), "name", "unpaid", "partialFilterExpression", doc("paid", false)));

    static SeededQuery draw(Random random) {
        String coarse = any(Shop.COARSE, random);
        String fine = any(Shop.FINE, random);
        String other =
                any(Shop.FINE.stream().filter(field -> !field.equals(fine)).toList(), random);
        String ordered = any(Shop.ORDERED, random);
        String second = any(
                Shop.ORDERED.stream().filter(field -> !field.equals(ordered)).toList(), random);
        String array = any(Shop.ARRAYS, random);
        int direction = random.nextBoolean() ? 1 : -1;
        int limit = random.nextInt(10, 50);
        int listed = random.nextInt(2, 8);
        return switch (random.nextInt(16)) {
            case 0 -> of(from -> equal(from.get(), fine), doc(fine, 1));
            case 1, 2 -> of(from -> equal(from.get(), fine, coarse), doc(fine, 1, coarse, 1));
            case 3 -> of(from -> equal(from.get(), fine, other), doc(fine, 1, other, 1));
            case 4 ->
                of(
                        from -> equal(from.get(), fine).append(ordered, around(from.get(), ordered, 0.2)),
                        doc(fine, 1, ordered, 1));
            case 5 ->
                of(
                        from -> equal(from.get(), coarse).append(ordered, around(from.get(), ordered, 0.01)),
                        doc(coarse, 1, ordered, 1));
            case 6, 7 ->
                of(from -> equal(from.get(), fine), doc(fine, 1, ordered, direction))
                        .with(doc("sort", doc(ordered, direction), "limit", limit));
            case 8 ->
                of(from -> equal(from.get(), coarse), doc(coarse, 1, ordered, direction, second, -direction))
                        .with(doc("sort", doc(ordered, direction, second, -direction), "limit", limit));
            case 9 ->
                of(
                        from -> doc(
                                fine,
                                doc(
                                        "$in",
                                        Stream.generate(from)
                                                .limit(listed)
                                                .map(each -> valueOf(each, fine))
                                                .toList())),
                        doc(fine, 1));
            case 10 ->
                of(
                        from -> doc("$or", List.of(equal(from.get(), fine), equal(from.get(), other))),
                        doc(fine, 1),
                        doc(other, 1));
            case 11 -> of(from -> equal(from.get(), array, coarse), doc(array, 1, coarse, 1));
            case 12 -> of(from -> equal(from.get(), "tags", "labels"), doc("tags", 1));
            case 13 ->
                of(
                        from -> doc(
                                "lines",
                                doc(
                                        "$elemMatch",
                                        doc(
                                                "item",
                                                valueOf((Document) valueOf(from.get(), "lines"), "item"),
                                                "amount",
                                                doc("$gte", 5)))),
                        doc("lines.item", 1, "lines.amount", 1));
            case 14 ->
                new SeededQuery(
                        from -> doc("filter", equal(from.get(), "customer", coarse), "collation", CASELESS),
                        List.of(doc("key", doc("customer", 1, coarse, 1), "collation", CASELESS)));
            default ->
                of(from -> equal(from.get(), coarse).append("created", around(from.get(), "created", 0.02)))
                        .with(doc("hint", "created_-1"));
        };
    }

    private static SeededQuery of(Function<Supplier<Document>, Document> filter, Document... keys) {
        return new SeededQuery(
                from -> doc("filter", filter.apply(from)),
                Stream.of(keys).map(key -> doc("key", key)).toList());
    }

    private SeededQuery with(Document options) {
        return new SeededQuery(
                command.andThen(find -> {
                    find.putAll(options);
                    return find;
                }),
                ideal);
    }

    private static String any(List<String> fields, Random random) {
        return fields.get(random.nextInt(fields.size()));
    }

    private static Object valueOf(Document document, String path) {
        Object value = document.getEmbedded(List.of(path.split("\\.")), Object.class);
        return value instanceof List<?> elements ? elements.get(0) : value;
    }

    private static Document equal(Document document, String... paths) {
        Document filter = doc();
        Stream.of(paths).forEach(path -> filter.append(path, valueOf(document, path)));
        return filter;
    }

    /** A range that holds about this share of the documents. */
    private static Document around(Document document, String field, double share) {
        double from = ((Number) valueOf(document, field)).doubleValue();
        double whole = switch (field) {
            case "price" -> 1000;
            case "score" -> 100_000;
            default -> 60.0 * AdviceBenchmark.DOCUMENTS;
        };
        return doc("$gte", from - share * whole / 2, "$lt", from + share * whole / 2);
    }
}
