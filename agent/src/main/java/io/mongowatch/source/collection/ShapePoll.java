package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Coverage;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.parse.collection.DocumentKinds;
import io.mongowatch.parse.collection.SchemaParser;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Samples one collection at a time for field types, schema versions and breaches of its validator. */
public final class ShapePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("samples")
            .offers(ShapeSample.class)
            .offers(ValidatorSample.class)
            .needs(Grant.Resource.DATABASES, "find", "listCollections")
            .polled(ofSeconds(2));

    private static final int WANTED = 1000;

    private static final long FIRST_REST_MILLIS = 45_000;
    private static final int MAX_DOUBLINGS = 4;
    private static final long IDLE_REST_MILLIS = 3_600_000;

    /** A share is compared in steps this coarse, so that chance seldom makes two samples differ. */
    private static final int STEPS = 5;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final Examination examination;
    private final Definitions definitions;
    private final Rotation<Sampled> rotation;
    private List<Tuning.Rule> sampledUnder = List.of();

    /**
     * What is kept of a sample.
     *
     * @param activity a figure that changes with any write, and with a command such as {@code collMod}
     * @param outline a hash that stays the same while samples differ only by chance
     * @param repeats how many samples before it had the same outline
     */
    private record Sampled(double activity, int outline, int repeats) {}

    public ShapePoll(EngineLink engine, Servers servers, CollectionReads reads, Examination examination) {
        this.engine = engine;
        this.reads = reads;
        this.examination = examination;
        definitions = new Definitions(servers, reads);
        rotation = new Rotation<>(engine, SPEC::reason, List.of(ShapeSample.class, ValidatorSample.class));
    }

    @Override
    public Future<String> read() {
        // A detector that has just been turned on has not heard the earlier samples.
        List<Tuning.Rule> rules = engine.tuning().rulesOf("schema_drift");
        if (!rules.equals(sampledUnder)) {
            sampledUnder = rules;
            rotation.retain(Set.of());
        }
        List<CollectionStats> wanted = wanted();
        List<CollectionStats> readable = rotation.retainReadable(wanted, reads);
        long sampled = readable.stream()
                .map(CollectionStats::namespace)
                .filter(rotation::wasRead)
                .count();
        engine.emit(new Coverage("sample", (int) sampled, wanted.size()));
        Stream<CollectionStats> due = rotation.due(readable, this::restMillis)
                .filter(stats -> reads.affords(BackgroundBudget.Reader.SAMPLES, stats.namespace(), price(stats)))
                .limit(examination.perRound(1));
        return rotation.visit(due, this::sample).compose(done -> rotation.verdict());
    }

    private static double price(CollectionStats stats) {
        return CheapSample.storedBytes(stats, WANTED);
    }

    private List<CollectionStats> wanted() {
        return engine.inventory()
                .all(CollectionStats.class)
                .filter(this::worthSampling)
                .toList();
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), stats -> rotation.isSettled(stats.namespace())));
    }

    private boolean worthSampling(CollectionStats stats) {
        return ShapeSample.isTakenOf(stats)
                && (engine.tuning().enabled("schema_drift", stats.namespace())
                        || engine.tuning().enabled("validator_violations", stats.namespace()));
    }

    /** Short while a collection's samples differ, ever longer while they agree, and an hour if it is not written. */
    private double restMillis(CollectionStats stats) {
        return rotation.kept(stats.namespace())
                .map(last -> last.activity() == activity(stats)
                        ? IDLE_REST_MILLIS
                        : FIRST_REST_MILLIS << Math.min(MAX_DOUBLINGS, Math.max(0, last.repeats() - 1)))
                .orElse(FIRST_REST_MILLIS);
    }

    private static double activity(CollectionStats stats) {
        return stats.sum(part -> part.work().writes() + part.work().commandSeconds() + part.sizeBytes());
    }

    /** A failed check of the validator leaves the rest of the sample standing. */
    private Future<Sampled> sample(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        return reads.admit(BackgroundBudget.Reader.SAMPLES, namespace, price(stats))
                .compose(read -> readShape(read, stats)
                        .onSuccess(engine::emit)
                        .compose(shape -> checkValidator(read, stats, shape.size())
                                .onSuccess(engine::emit)
                                .onFailure(
                                        failure -> engine.emit(SPEC.failure(ValidatorSample.class, namespace, failure)))
                                .map(validator -> sampled(stats, outline(shape, validator)))
                                .otherwiseEmpty()));
    }

    private Future<ShapeSample> readShape(CollectionReads.BulkRead read, CollectionStats stats) {
        return CheapSample.draw(read, stats, WANTED, SchemaParser.STAGES).compose(tally -> {
            ShapeSample shape = SchemaParser.parse(engine.now(), stats.namespace(), tally);
            DocumentKinds kinds = new DocumentKinds(shape.types());
            return kinds.hasNothingToAsk()
                    ? Future.succeededFuture(shape)
                    : CheapSample.draw(read, stats, WANTED, kinds.stages())
                            .map(kinds::read)
                            .map(shape::withTypedByKind);
        });
    }

    /** The sample is drawn first, since a search for breaches would scan the whole collection. */
    private Future<ValidatorSample> checkValidator(CollectionReads.BulkRead read, CollectionStats stats, int size) {
        return definitions
                .options(stats.namespace())
                .compose(options -> SchemaParser.breachStages(options)
                        .map(stages -> CheapSample.draw(read, stats, WANTED, stages)
                                .map(count -> Optional.of(SchemaParser.breaches(options, size, count))))
                        .orElse(Future.succeededFuture(Optional.empty())))
                .map(result -> new ValidatorSample(stats.namespace(), result));
    }

    private Sampled sampled(CollectionStats stats, int outline) {
        int repeats = rotation.kept(stats.namespace())
                .filter(before -> before.outline() == outline)
                .map(before -> before.repeats() + 1)
                .orElse(0);
        return new Sampled(activity(stats), outline, repeats);
    }

    /** Takes in the shares of common fields, of versions and of breaches, and any field of mixed types however rare. */
    private static int outline(ShapeSample shape, ValidatorSample validator) {
        double stepsPerDocument = (double) STEPS / Math.max(1, shape.size());
        Set<String> parts = new HashSet<>();
        shape.types()
                .forEach((path, types) -> types.forEach((type, count) -> {
                    long step = Math.round(stepsPerDocument * count);
                    if (step > 0 || types.size() > 1) {
                        parts.add(path + " " + type + " " + step);
                    }
                }));
        shape.versions().forEach((version, count) -> parts.add(version + " " + Math.round(stepsPerDocument * count)));
        return Objects.hash(parts, validator.result().map(found -> Math.ceil(stepsPerDocument * found.violations())));
    }
}
