package io.mongowatch.detect.schema;

import io.mongowatch.model.collection.ShapeSample;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * A migration seen at work: between samples, documents moved to a newer schema version, or from one field to another.
 *
 * @param field the version field, or the new field
 * @param shares by version, or for the old and the new field
 */
record Backfill(String field, Map<String, Double> shares, double done, double secondsRemaining) {
    /** Well beyond the difference between two samples of 1,000 from unchanged data. */
    private static final double MIN_MOVE = 0.1;

    /** What one sample says about versions and top-level fields. */
    record Mix(long atMillis, int size, String versionField, Map<String, Double> versions, Map<String, Double> fields) {
        /** Names that are data, such as dates, come and go without any migration, so only true fields count. */
        static Mix of(ShapeSample sample, Predicate<String> isField) {
            Map<String, Double> versions = new TreeMap<>();
            sample.versions().forEach((version, count) -> versions.put(version, (double) count / sample.size()));
            Map<String, Double> fields = new HashMap<>();
            sample.types().forEach((path, types) -> {
                if (isField.test(path)) {
                    fields.put(
                            path,
                            types.values().stream().mapToDouble(count -> count).sum() / sample.size());
                }
            });
            return new Mix(sample.atMillis(), sample.size(), sample.versionField(), versions, fields);
        }

        int sizeBytes() {
            return 128
                    + Stream.concat(versions.keySet().stream(), fields.keySet().stream())
                            .mapToInt(name -> 104 + 2 * name.length())
                            .sum();
        }

        /** This mix, with the later one's time if nothing has moved, so that a pace counts from the start. */
        Mix confirmedBy(Mix later) {
            double noise = 1.5 / Math.sqrt(Math.min(size, later.size));
            boolean same = versions.keySet().containsAll(later.versions.keySet())
                    && rising(versions, later.versions, noise).isEmpty()
                    && rising(fields, later.fields, noise).isEmpty();
            return same ? new Mix(later.atMillis, size, versionField, versions, fields) : this;
        }
    }

    static Optional<Backfill> between(Mix earlier, Mix latest) {
        double least = Math.max(MIN_MOVE, 3 / Math.sqrt(Math.min(earlier.size(), latest.size())));
        double seconds = (latest.atMillis() - earlier.atMillis()) / 1000.0;
        if (!latest.versionField().isEmpty()) {
            return rising(earlier.versions(), latest.versions(), least)
                    .map(version -> of(
                            latest.versionField(),
                            latest.versions(),
                            earlier.versions().getOrDefault(version, 0.0),
                            latest.versions().getOrDefault(version, 0.0),
                            seconds))
                    .filter(Backfill::isUnfinished);
        }
        return rising(earlier.fields(), latest.fields(), least)
                .flatMap(added -> rising(latest.fields(), earlier.fields(), least)
                        .map(removed -> of(
                                added,
                                Map.of(
                                        added,
                                        latest.fields().getOrDefault(added, 0.0),
                                        removed,
                                        latest.fields().getOrDefault(removed, 0.0)),
                                moved(earlier, removed, added),
                                moved(latest, removed, added),
                                seconds)))
                .filter(Backfill::isUnfinished);
    }

    /** Of the documents that hold either field, the share with the new one. */
    private static double moved(Mix mix, String removed, String added) {
        double done = mix.fields().getOrDefault(added, 0.0);
        return done / (done + mix.fields().getOrDefault(removed, 0.0));
    }

    private boolean isUnfinished() {
        return done < 1;
    }

    private static Backfill of(String field, Map<String, Double> shares, double before, double now, double seconds) {
        return new Backfill(field, shares, now, (1 - now) / (now - before) * seconds);
    }

    private static Optional<String> rising(Map<String, Double> from, Map<String, Double> to, double least) {
        ToDoubleFunction<String> rise = name -> to.getOrDefault(name, 0.0) - from.getOrDefault(name, 0.0);
        return to.keySet().stream()
                .filter(name -> rise.applyAsDouble(name) >= least)
                .max(Comparator.comparingDouble(rise));
    }
}
