package io.mongowatch.source.operation;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.parse.operation.SelectivityQuery;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;

/**
 * The filters of a few recent runs of each shape. Only its values can say how wide a range is, or how rare a state.
 * They stay in memory, and go nowhere but back to the cluster that they came from.
 */
public final class Examples {
    private static final int MAX_SHAPES = 400;
    private static final int MAX_RUNS = 6;

    /** For all the filters of one shape. */
    private static final int MAX_BYTES = 768;

    /** What a server that redacts its log puts for each value. */
    private static final String MASK = "\"###\"";

    private final Map<String, Kept> kept = new BoundedMap<>(MAX_SHAPES);

    private record Kept(List<byte[]> filters, OperationRun.Page page) {}

    /** A run that has a plan has a filter that the server accepts. */
    public void note(OperationRun run) {
        if (run.plan().isKnown() && !run.shape().paths().isEmpty()) {
            String id = run.shape().id();
            Stream<byte[]> latest = Stream.of(BsonKey.of(run.filter()).bytes())
                    .filter(bytes ->
                            bytes.length <= MAX_BYTES && !run.filter().toJson().contains(MASK));
            List<byte[]> filters = Stream.concat(
                            latest, Stream.ofNullable(kept.get(id)).flatMap(known -> known.filters().stream()))
                    .limit(MAX_RUNS)
                    .collect(Collectors.toCollection(ArrayList::new));
            while (filters.stream().mapToInt(bytes -> bytes.length).sum() > MAX_BYTES) {
                filters.remove(filters.size() - 1);
            }
            kept.put(id, new Kept(filters, run.page()));
        }
    }

    public SelectivityQuery.Example of(Shape shape) {
        return Optional.ofNullable(kept.get(shape.id()))
                .map(found -> new SelectivityQuery.Example(
                        found.filters().stream()
                                .map(RawBsonDocument::new)
                                .map(ShapeParser::comparisons)
                                .toList(),
                        found.page().limit() > 0
                                ? found.page().limit() + found.page().skip()
                                : 0))
                .orElse(new SelectivityQuery.Example(List.of(), 0));
    }
}
