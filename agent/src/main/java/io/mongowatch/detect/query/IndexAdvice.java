package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.SUGGESTED_INDEX;
import static io.mongowatch.model.Unit.KIB;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Works out the index that a shape needs: its equalities, then its sort, then its ranges. */
final class IndexAdvice {

    private static final EvidenceKey<String> UNUSED = EvidenceKey.field("unused_index");
    private static final EvidenceKey<String> EXTENDED = EvidenceKey.field("extends_index");
    private static final double LISTED_SECONDS = 60;

    private final SubjectMap<Namespace, Answer.Indexes> indexes;

    IndexAdvice(SubjectMaps memory) {
        indexes = memory.cache(
                512 * KIB,
                listed -> 64
                        + listed.all().stream()
                                .mapToInt(index -> 128 + 128 * index.paths().size())
                                .sum());
    }

    void take(Answer.Indexes listed) {
        indexes.put(listed.namespace(), listed);
    }

    /** Adds the index and the remedy. */
    void advise(Shape shape, Diagnosis.Builder finding, Assessment assessment) {
        Namespace namespace = shape.namespace();
        Optional<Answer.Indexes> listed = indexes.find(namespace);
        if (listed.filter(known -> assessment.secondsSince(known.atMillis()) < LISTED_SECONDS)
                .isEmpty()) {
            assessment.askForDetail(new Probe.ListIndexes(namespace));
        }
        List<Answer.Index> existing = listed.map(Answer.Indexes::all).orElse(List.of());
        Optional<ShardedCollection> sharded =
                Optional.ofNullable(assessment.sharded().get(namespace));
        List<Shape.Order> wanted = pattern(
                shape, existing, sharded.map(ShardedCollection::keyFields).orElse(List.of()));
        if (wanted.isEmpty()) {
            finding.remedy(
                    "No single index fits this filter. Index each branch of its $or, or store the keys of a map as values in an array.");
            return;
        }
        List<String> paths = wanted.stream().map(Shape.Order::path).toList();
        Optional<Answer.Index> fitting = existing.stream()
                .filter(index -> startsWith(index.paths(), paths))
                .findFirst();
        if (fitting.isPresent()) {
            finding.with(UNUSED, fitting.get().name())
                    .remedy(
                            "An index on these fields exists; see unused_index. If it is new, this clears within three minutes. Otherwise see whether it is hidden, partial, of another collation or direction, still being built, or missing on one shard.");
            return;
        }
        Optional<Answer.Index> prefix = existing.stream()
                .filter(index -> index.plain() && startsWith(paths, index.paths()))
                .filter(index -> sharded.filter(collection -> startsWith(index.paths(), collection.keyFields()))
                        .isEmpty())
                .findFirst();
        boolean scatters =
                sharded.filter(collection -> collection.scatters(shape)).isPresent();
        finding.with(
                        SUGGESTED_INDEX,
                        wanted.stream()
                                .map(order -> Confirm.quote(order.path()) + (order.ascending() ? ": 1" : ": -1"))
                                .collect(joining(", ", "{", "}")))
                .with(EXTENDED, prefix.map(Answer.Index::name).orElse(""))
                .remedy(
                        "Pass suggested_index to createIndex on this collection. The build adds load, so start it off-peak if this can wait."
                                + (prefix.isPresent() ? " It makes extends_index redundant." : "")
                                + (listed.isEmpty()
                                        ? " The existing indexes have not been read, so compare with getIndexes first."
                                        : "")
                                + (scatters
                                        ? " The filter lacks the shard key, so it will still go to every shard."
                                        : ""));
    }

    /** Equalities may come in any order, so they follow the existing index that has most of them in front, and then the shard key. */
    private static List<Shape.Order> pattern(Shape shape, List<Answer.Index> existing, List<String> shardKey) {
        List<String> leading = existing.stream()
                .map(index -> index.paths().stream()
                        .takeWhile(shape.equality()::contains)
                        .toList())
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
        Map<String, Shape.Order> pattern = new LinkedHashMap<>();
        Stream.of(leading, shardKey, shape.equality())
                .flatMap(List::stream)
                .filter(shape.equality()::contains)
                .forEach(path -> pattern.putIfAbsent(path, new Shape.Order(path, true)));
        shape.sort().stream()
                .takeWhile(order -> !order.path().endsWith("*"))
                .forEach(order -> pattern.putIfAbsent(order.path(), order));
        shape.range().forEach(path -> pattern.putIfAbsent(path, new Shape.Order(path, true)));
        return List.copyOf(pattern.values());
    }

    private static boolean startsWith(List<String> whole, List<String> start) {
        return whole.size() >= start.size() && whole.subList(0, start.size()).equals(start);
    }
}
