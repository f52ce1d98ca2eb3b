package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.SUGGESTED_INDEX;
import static io.mongowatch.finding.EvidenceKeys.SUGGESTED_INDEX_OPTIONS;

import io.mongowatch.detect.Assessment;
import io.mongowatch.diagnose.query.IndexSuggestion;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.IndexCommands;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexRemoval;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Says which index to create for a shape, having looked at those that exist and for arrays among its paths. */
final class IndexAdvice {
    private static final EvidenceKey<String> UNUSED = EvidenceKey.index("unused_index");
    private static final EvidenceKey<String> EXTENDED = EvidenceKey.index("extends_index");
    private static final double LISTED_SECONDS = 60;
    private static final double SAMPLED_SECONDS = 600;
    private static final double PATIENCE_SECONDS = 5;
    private static final int MAX_PATHS = 48;

    private final SubjectMap<Namespace, Known> known;

    /** What the checks of one collection have found. */
    private static final class Known {
        /** When each path was last asked about, whether or not documents could be read for it. */
        final Map<String, Long> triedMillis = new BoundedMap<>(MAX_PATHS);

        /** A rare array may be in one sample only, so these outlast the next. */
        final Set<String> arrays = Collections.newSetFromMap(new BoundedMap<>(MAX_PATHS));

        final Set<String> present = Collections.newSetFromMap(new BoundedMap<>(MAX_PATHS));
        Optional<IndexUse> existing = Optional.empty();
        OptionalLong answeredMillis = OptionalLong.empty();
        OptionalLong waitingMillis = OptionalLong.empty();
        double documents;

        int sizeBytes() {
            return 256
                    + 200 * (triedMillis.size() + arrays.size() + present.size())
                    + existing.map(IndexUse::sizeBytes).orElse(0);
        }
    }

    IndexAdvice(SubjectMaps memory) {
        known = memory.cache(Known::sizeBytes);
    }

    void take(IndexCheck.Found found) {
        Known facts = known.find(found.check().subject()).orElseGet(Known::new);
        facts.answeredMillis = OptionalLong.of(found.atMillis());
        facts.waitingMillis = OptionalLong.empty();
        facts.existing = found.existing();
        found.check().paths().forEach(path -> facts.triedMillis.put(path, found.atMillis()));
        found.sample().ifPresent(sample -> {
            facts.arrays.addAll(sample.arrays());
            facts.present.addAll(sample.present());
            facts.documents = sample.documents();
        });
        known.put(found.check().subject(), facts);
    }

    /** Asks for what the advice rests on, and says whether that has come or has been waited for long enough. */
    boolean prepare(Shape shape, Assessment assessment) {
        Known facts = known.touch(shape.namespace(), Known::new);
        List<String> paths = IndexSuggestion.candidates(shape);
        // One path alone may hold whatever it likes.
        List<String> toSample = paths.size() > 1 ? paths : List.of();
        boolean listed = facts.answeredMillis.stream().anyMatch(at -> assessment.secondsSince(at) < LISTED_SECONDS);
        double restSeconds = facts.documents > 0 ? SAMPLED_SECONDS : LISTED_SECONDS;
        boolean sampled = toSample.stream()
                .map(facts.triedMillis::get)
                .allMatch(at -> at != null && assessment.secondsSince(at) < restSeconds);
        if (!listed || !sampled) {
            assessment.askForDetail(new IndexCheck(shape.namespace(), sampled ? List.of() : toSample));
        }
        if (facts.answeredMillis.isPresent() && facts.triedMillis.keySet().containsAll(toSample)) {
            return true;
        }
        facts.waitingMillis = OptionalLong.of(facts.waitingMillis.orElse(assessment.now()));
        return assessment.isEnding() || assessment.secondsSince(facts.waitingMillis.getAsLong()) >= PATIENCE_SECONDS;
    }

    /** Whether an index that the planner may choose begins with one of a shape's equalities. */
    boolean hasAnIndexFor(Shape shape) {
        return known.find(shape.namespace()).flatMap(facts -> facts.existing).stream()
                .flatMap(use -> use.indexes().stream())
                .anyMatch(index -> index.isWhole()
                        && shape.equality().contains(index.key().get(0).path()));
    }

    /** Adds the index to the evidence, and returns the remedy. A notification may show only its first sentence. */
    String advise(Shape shape, Plan plan, Diagnosis.Builder finding, Assessment assessment) {
        return new Case(shape, plan, known.find(shape.namespace()).orElseGet(Known::new), assessment).remedy(finding);
    }

    /** One shape, beside what is known of its collection. */
    private static final class Case {
        private final Shape shape;
        private final Plan plan;
        private final Known facts;
        private final List<Index> existing;
        private final Optional<ShardedCollection> sharded;
        private final List<String> shardKey;
        private final boolean keyKnown;
        private final boolean timeSeries;
        private final Set<String> arrays;
        private final Collation collation;
        private final IndexSuggestion wanted;

        Case(Shape shape, Plan plan, Known facts, Assessment assessment) {
            this.shape = shape;
            this.plan = plan;
            this.facts = facts;
            existing = facts.existing.map(IndexUse::indexes).orElse(List.of());
            sharded = Optional.ofNullable(assessment.sharded().get(shape.namespace()));
            shardKey = sharded.map(ShardedCollection::keyFields).orElse(List.of());
            keyKnown = !assessment.topology().isSharded()
                    || assessment.read(ShardingMap.class).ifKnown().isPresent();
            timeSeries =
                    assessment.read(CollectionStats.class, shape.namespace()).shows(CollectionStats::isTimeSeries);
            arrays = new HashSet<>(facts.arrays);
            arrays.addAll(shape.terms().arrays());
            collation = shape.terms().collation().equals(Collation.INHERITED)
                    ? facts.existing.map(IndexUse::defaultCollation).orElse(Collation.SIMPLE)
                    : shape.terms().collation();
            wanted = IndexSuggestion.of(shape, existing, shardKey, arrays);
        }

        String remedy(Diagnosis.Builder finding) {
            if (wanted.key().isEmpty()) {
                return "No single index fits this filter. Index each branch of its $or, as the query's page"
                        + " advises, or store the keys of a map as values in an array.";
            }
            Optional<Index> fitting = existing.stream()
                    .filter(index -> wanted.isServedBy(index, shape)
                            && index.collation().agreesWith(collation)
                            && !index.hasAny(Index.Trait.SPARSE, Index.Trait.PARTIAL))
                    .max(Comparator.comparing(Index::isWhole));
            String hinted = shape.terms().hint().isEmpty()
                    ? ""
                    : " The query has a hint, which keeps it from any other index until you remove that.";
            if (fitting.isPresent()) {
                return aboutExisting(fitting.get(), finding) + hinted;
            }
            if (wanted.paths().equals(List.of("_id"))) {
                return "Run the query with the collection's own collation, since _id can have no second index."
                        + hinted;
            }
            if (timeSeries && wanted.paths().stream().anyMatch(this::holdsArray)) {
                return "Filter by the meta field and the time, since a time series cannot index a measured array.";
            }
            if (existing.size() >= Index.MAX_IN_A_COLLECTION) {
                return "Make room for an index on " + Evidence.Query.withoutMapKeys(Index.json(wanted.key()))
                        + ", since the collection has all " + Index.MAX_IN_A_COLLECTION + " that MongoDB allows.";
            }
            return creation(finding) + hinted + aboutArrays() + aboutTheRest() + aboutReplaced(finding);
        }

        private String aboutExisting(Index index, Diagnosis.Builder finding) {
            String name = FieldPaths.sayableIndex(index.name());
            if (wanted.leftOut() && index.isWhole() && plan.index().equals(index.paths())) {
                return "Narrow the filter by a field that holds no array. It already uses " + name
                        + ", and no index can hold two arrays of one document.";
            }
            finding.with(UNUSED, index.name());
            if (index.hasAny(Index.Trait.BUILDING)) {
                return "Wait for the index " + name + ", which fits and is being built.";
            }
            if (!index.differences().isEmpty()) {
                return "Make the index " + name + " the same everywhere: it fits, but " + index.differences() + ".";
            }
            return index.hasAny(Index.Trait.HIDDEN)
                    ? "Unhide the index " + name + ", which fits."
                    : "Explain the query, to see why it does not use the index " + name
                            + ". If that is new, this clears within three minutes.";
        }

        private String creation(Diagnosis.Builder finding) {
            List<Index.Field> fields = IndexSuggestion.unlike(
                    existing.stream()
                            .filter(index -> index.hasAny(Index.Trait.HINTED))
                            .toList(),
                    wanted.key());
            String key = Index.json(fields);
            String options = Index.options(
                    fields,
                    shape.terms().collation(),
                    facts.existing.map(IndexUse::names).orElse(Set.of()));
            finding.with(SUGGESTED_INDEX, key).with(SUGGESTED_INDEX_OPTIONS, options);
            String sayable = Evidence.Query.withoutMapKeys(key);
            // With a path cut short, the command would build another index.
            String first = sayable.equals(key)
                    ? "Create this index: " + new IndexCommands(shape.namespace()).create(fields, options) + "."
                    : "Create an index of the form " + sayable + (options.isEmpty() ? "" : " with " + options)
                            + ", taking the whole paths from the finding's suggested_index.";
            return first + " The build adds load, so start it off-peak if this can wait.";
        }

        private boolean holdsArray(String path) {
            return arrays.stream().anyMatch(array -> FieldPaths.holds(array, path));
        }

        private String aboutArrays() {
            if (timeSeries) {
                return " A time series refuses a measurement with an array in an indexed field, so rule that "
                        + "out first.";
            }
            String leftOut = wanted.leftOut() ? " It leaves out a second array, which no index can hold." : "";
            if (wanted.key().size() < 2) {
                return leftOut;
            }
            return leftOut
                    + " Two arrays among its fields make the build or a later write fail: "
                    + (facts.present.containsAll(wanted.paths())
                            ? "none of the " + Unit.COUNT.format(facts.documents) + " documents checked has that."
                            : "that could not be checked, so rule it out first.");
        }

        private String aboutTheRest() {
            return (facts.existing.isEmpty()
                            ? " The existing indexes have not been read, so compare with getIndexes first."
                            : "")
                    + (sharded.filter(collection -> collection.scatters(shape)).isPresent()
                            ? " The filter lacks the shard key, so it will still go to every shard."
                            : "");
        }

        /** The further fields must be known to hold no array, or the new index is the slower for the old queries. */
        private String aboutReplaced(Diagnosis.Builder finding) {
            Optional<Index> replaced = existing.stream()
                    .filter(index -> keyKnown && index.isReplacedBy(wanted.key(), collation, shardKey))
                    .filter(index -> wanted.paths().stream()
                            .skip(index.key().size())
                            .allMatch(path -> facts.present.contains(path) && !holdsArray(path)))
                    .max(Comparator.comparingInt(index -> index.key().size()));
            replaced.ifPresent(index -> finding.with(EXTENDED, index.name()));
            return replaced.map(index -> " Once it is built, " + FieldPaths.sayableIndex(index.name())
                            + " may go. " + IndexRemoval.HINT_WARNING
                            + " If nothing names it, hide it first, and drop it only when every job has "
                            + "run well without it.")
                    .orElse("");
        }
    }
}
