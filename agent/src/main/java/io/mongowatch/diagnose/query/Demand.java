package io.mongowatch.diagnose.query;

import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One shape of a workload, and how it would run with the indexes that exist and those chosen so far. */
final class Demand {
    /** A new index that might win the planner's race must not examine this many times what is examined now. */
    private static final double TOLERATED = 1.25;

    /** The race is decided by estimates, so a plan counts as a possible winner within this factor. */
    private static final double CLOSE_RACE = 2;

    private static final double FEW_DOCUMENTS = 20;

    final QueryRecord record;
    final Collation collation;

    /** The whole filter, and then each branch of its {@code $or}. */
    final List<Shape> parts;

    /** The seconds that it takes each second; zero for a shape that is only not to be harmed. */
    final double busyRatio;

    final Walk before;

    private final Selectivity.Estimate estimate;
    private final Set<String> paths;
    private final double documents;
    private final List<Optional<Walk>> existing;

    /** A candidate's walk for each part, which is needed again in each round of the choice. */
    private final Map<Candidate, List<Optional<Walk>>> walks = new HashMap<>();

    /** An index that could be created. */
    record Candidate(List<Index.Field> key, Collation collation) {}

    Demand(QueryRecord record, Selectivity.Estimate estimate, double busyRatio, IndexUse indexes, double documents) {
        this.record = record;
        this.estimate = estimate;
        this.busyRatio = busyRatio;
        this.documents = documents;
        Shape shape = record.shape();
        paths = Set.copyOf(shape.paths());
        collation = indexes.effective(shape.terms().collation());
        parts = Stream.concat(Stream.of(shape), shape.branches().stream()).toList();
        // What a partial index holds is not known, and one of another collation still serves numbers. The plan shows
        // it.
        List<Index> usable = indexes.indexes().stream()
                .filter(index -> record.plan().text().contains(Index.pattern(index.key()))
                        || IndexChooser.isLike(index, collation))
                .toList();
        existing = IntStream.range(0, parts.size())
                .mapToObj(part -> usable.stream()
                        .flatMap(index -> walk(index.key(), part).stream())
                        .reduce(Walk::winner))
                .toList();
        before = with(List.of());
    }

    private Optional<Walk> walk(List<Index.Field> key, int part) {
        Selectivity.Estimate own = part == 0 ? estimate : new Selectivity.Estimate(estimate.shares(), 1, 0);
        return Walk.along(key, parts.get(part), own, documents);
    }

    private List<Optional<Walk>> walksOf(Candidate candidate) {
        if (!paths.contains(candidate.key().get(0).path())) {
            return List.of();
        }
        return walks.computeIfAbsent(
                candidate,
                unused -> candidate.collation().agreesWith(collation)
                        ? IntStream.range(0, parts.size())
                                .mapToObj(part -> walk(candidate.key(), part))
                                .toList()
                        : List.of());
    }

    /** Those of some candidates that the planner would try. */
    List<Candidate> usable(List<Candidate> candidates) {
        return candidates.stream()
                .filter(candidate -> walksOf(candidate).stream().anyMatch(Optional::isPresent))
                .toList();
    }

    private Optional<Walk> best(int part, List<Candidate> added) {
        Stream<Walk> fresh =
                added.stream().map(this::walksOf).filter(all -> !all.isEmpty()).flatMap(all -> all.get(part).stream());
        return Stream.concat(existing.get(part).stream(), fresh).reduce(Walk::winner);
    }

    private List<Walk> chosen(List<Candidate> added) {
        List<Walk> branches = IntStream.range(1, parts.size())
                .boxed()
                .flatMap(part -> best(part, added).stream())
                .toList();
        Walk whole = best(0, added).orElseGet(() -> Walk.ofAll(record.shape(), estimate, documents));
        // An $or uses indexes only if each of its branches has one.
        boolean byBranches = branches.size() == parts.size() - 1
                && branches.stream()
                        .reduce(Walk::plus)
                        .filter(all -> all.trial() < whole.trial())
                        .isPresent();
        return byBranches ? branches : List.of(whole);
    }

    Walk with(List<Candidate> added) {
        return chosen(added).stream().reduce(Walk::plus).orElseThrow();
    }

    boolean uses(Candidate candidate, List<Candidate> added) {
        return chosen(added).stream().anyMatch(walk -> walk.key().equals(candidate.key()))
                && candidate.collation().agreesWith(collation);
    }

    /** The seconds that it would save each second. */
    double gain(List<Candidate> added) {
        return busyRatio * (1 - with(added).cost() / before.cost());
    }

    boolean couldBeHarmedBy(Candidate candidate) {
        return record.shape().terms().hint().isEmpty()
                && walksOf(candidate).stream()
                        .limit(1)
                        .flatMap(Optional::stream)
                        .anyMatch(walk -> walk.trial() <= CLOSE_RACE * before.trial()
                                && Math.max(walk.keys(), walk.documents())
                                        > FEW_DOCUMENTS + TOLERATED * Math.max(before.keys(), before.documents()));
    }

    double share(String path) {
        return estimate.shares().getOrDefault(path, 1.0);
    }
}
