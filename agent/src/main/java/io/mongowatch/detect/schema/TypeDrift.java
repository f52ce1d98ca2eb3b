package io.mongowatch.detect.schema;

import io.mongowatch.model.collection.ShapeSample;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * A field that the documents of one sample hold in several types.
 *
 * @param hits how many hold it in a type other than the usual one
 * @param byKind whether the documents of each type are of another kind too
 */
record TypeDrift(String path, String usual, Map<String, Double> shares, double share, int hits, boolean byKind) {
    private static final Set<String> NUMBERS = Set.of("integer", "double", "decimal");
    /** JavaScript drivers store whole numbers as ints, so a price field is often an even mix. */
    private static final double NUMBERS_MIXED_BY_DESIGN = 0.2;

    /** Fields of a key-value document, whose type goes with the key. */
    private static final Set<String> VALUE_NAMES = Set.of("value", "val", "v");

    private static final int POLYMORPHIC_KINDS = 3;
    private static final double POLYMORPHIC_SHARE = 0.1;

    /** JavaScript picks a number's type by its value, and queries compare numbers across types. */
    boolean isOfNumbersOnly() {
        return NUMBERS.containsAll(shares.keySet());
    }

    /** A slip adds one wrong type. A field that is meant to hold anything has several, and not rarely. */
    boolean isPolymorphic() {
        long kinds = shares.keySet().stream()
                .map(type -> NUMBERS.contains(type) ? "number" : type)
                .distinct()
                .count();
        return share >= POLYMORPHIC_SHARE
                && (kinds >= POLYMORPHIC_KINDS || VALUE_NAMES.contains(path.substring(path.lastIndexOf('.') + 1)));
    }

    /**
     * The drift that a migration does not explain. A migration may change a field's type from one schema version to the
     * next, so the documents of each version are judged by themselves.
     */
    static Optional<TypeDrift> of(ShapeSample sample, String path) {
        boolean byKind = sample.typedByKind().contains(path);
        Optional<TypeDrift> whole = of(path, sample.types().getOrDefault(path, Map.of()), byKind);
        List<Map<String, Integer>> versions = sample.typesByVersion().getOrDefault(path, List.of());
        if (whole.isEmpty() || versions.size() < 2) {
            return whole;
        }
        List<TypeDrift> within = versions.stream()
                .flatMap(types -> of(path, types, byKind).stream())
                .toList();
        int hits = within.stream().mapToInt(TypeDrift::hits).sum();
        TypeDrift all = whole.get();
        return within.stream()
                .max(Comparator.comparingInt(TypeDrift::hits))
                .map(worst -> new TypeDrift(
                        path, worst.usual(), all.shares(), all.share() * hits / all.hits(), hits, byKind));
    }

    /** Empty if the types are one but for nulls and the width of integers, or are numbers mixed by design. */
    private static Optional<TypeDrift> of(String path, Map<String, Integer> types, boolean byKind) {
        Map<String, Integer> counts = new HashMap<>();
        types.forEach((type, count) -> {
            if (!type.equals("null") && !type.equals("undefined")) {
                counts.merge(type.equals("int") || type.equals("long") ? "integer" : type, count, Integer::sum);
            }
        });
        if (counts.size() < 2) {
            return Optional.empty();
        }
        Map.Entry<String, Integer> usual = Collections.max(counts.entrySet(), Map.Entry.comparingByValue());
        int total = counts.values().stream().mapToInt(Integer::intValue).sum();
        int hits = total - usual.getValue();
        Map<String, Double> shares = new TreeMap<>();
        counts.forEach((type, count) -> shares.put(type, (double) count / total));
        boolean byDesign = NUMBERS.containsAll(counts.keySet())
                && (hits > total * NUMBERS_MIXED_BY_DESIGN || usual.getKey().equals("double"));
        return byDesign
                ? Optional.empty()
                : Optional.of(new TypeDrift(path, usual.getKey(), shares, (double) hits / total, hits, byKind));
    }
}
