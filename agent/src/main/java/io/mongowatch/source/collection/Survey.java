package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.BackgroundBudget;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;

/**
 * Describes each collection for the page and the audit: the use of its indexes, its largest documents and its longest array. It reads
 * a small collection whole and samples a larger one. No detector rests on it, so what it cannot read is noted for that collection alone.
 */
public final class Survey implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("survey")
            .offers(Extremes.class)
            .offers(IndexUse.class)
            .needs(Grant.Resource.DATABASES, "find")
            .uses(Grant.Resource.DATABASES, "indexStats")
            .easedWhenQuiet()
            .polled(ofSeconds(2), Survey::new);

    private static final double WHOLE_BYTES = 8.0 * MIB;
    private static final int WHOLE_DOCUMENTS = 25_000;
    private static final int SAMPLED = 100;
    private static final long REST_MILLIS = 6 * 3_600_000;
    /** After a failure, or if the collection has since doubled or halved. */
    private static final long SHORT_REST_MILLIS = 60_000;

    private static final BsonDocument MEASURE = doc(
            "$project",
            doc(
                    "_id",
                    0,
                    "array",
                    ArrayLengths.LONGEST,
                    "document",
                    doc("size", doc("$bsonSize", "$$ROOT"), "id", BsonKey.unlessTooLong("$_id"))));
    private static final BsonDocument GATHER = doc(
            "$group",
            doc(
                    "_id",
                    0,
                    "examined",
                    doc("$sum", 1),
                    "array",
                    doc("$max", "$array"),
                    "largest",
                    doc("$maxN", doc("input", "$document", "n", Extremes.MAX_LISTED))));

    private final SourceContext context;
    private final Rotation rotation;
    private final Map<Namespace, Double> surveyedBytes = new HashMap<>();

    Survey(SourceContext context) {
        this.context = context;
        rotation = new Rotation(context, SPEC, List.of(Extremes.class));
    }

    static boolean readsWhole(CollectionStats stats) {
        double documents = stats.documents();
        // A sample of so few would read them all anyway.
        return documents <= WHOLE_DOCUMENTS
                && stats.sum(CollectionStats.Part::sizeBytes)
                        <= (documents <= SAMPLED ? DocumentId.LIMIT_BYTES : WHOLE_BYTES);
    }

    private List<CollectionStats> wanted() {
        return context.inventory
                .all(CollectionStats.class)
                .filter(stats -> !stats.isTimeSeries())
                .toList();
    }

    @Override
    public Future<String> read() {
        List<CollectionStats> readable = rotation.retainReadable(wanted());
        surveyedBytes.keySet().retainAll(context.inventory.collections().keySet());
        List<CollectionStats> due = readable.stream()
                .filter(this::isDue)
                .sorted(Comparator.comparingLong((CollectionStats each) -> rotation.triedMillis(each.namespace()))
                        .thenComparing(each -> -each.averageDocumentBytes()))
                .limit(context.examination.perRound(1))
                .toList();
        return SourceContext.inTurn(
                        due,
                        stats -> context.background.allows(
                                        BackgroundBudget.Reader.SURVEY, context.isCachedForBulk(stats))
                                ? rotation.note(stats.namespace(), survey(stats))
                                : Future.succeededFuture())
                .map("");
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), stats -> rotation.isSettled(stats.namespace())));
    }

    private boolean isDue(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        double change =
                (1 + stats.sum(CollectionStats.Part::sizeBytes)) / (1 + surveyedBytes.getOrDefault(namespace, 0.0));
        boolean outdated = !rotation.wasRead(namespace) || change > 2 || change < 0.5;
        return !rotation.isSettled(namespace)
                || context.now() - rotation.triedMillis(namespace) > (outdated ? SHORT_REST_MILLIS : REST_MILLIS);
    }

    private Future<?> survey(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        surveyedBytes.put(namespace, stats.sum(CollectionStats.Part::sizeBytes));
        return readIndexes(namespace)
                .onComplete(
                        context::emit,
                        failure -> context.emit(new ReadFailure(IndexUse.class, namespace, reason(failure))))
                .transform(done -> measure(stats));
    }

    private static String reason(Throwable failure) {
        ServerError error = ServerError.of(failure);
        return error.code() == ServerError.UNAUTHORIZED ? "missing grant: indexStats" : error.reason();
    }

    /** Each member counts for itself, so a secondary of each shard is asked too. */
    private Future<IndexUse> readIndexes(Namespace namespace) {
        List<Reply> rows = new ArrayList<>();
        return context.ifAllowed(namespace, "indexStats")
                .compose(allowed -> context.broadcast(namespace, IndexStats.command(namespace), rows::add))
                .compose(done -> context.replicaSets.values().stream()
                                .allMatch(set -> set.secondaries().isEmpty())
                        ? Future.<Void>succeededFuture()
                        : context.readInBulk(namespace, IndexStats.command(namespace), rows::add))
                .map(done -> IndexStats.parse(namespace, rows));
    }

    private Future<?> measure(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        boolean whole = readsWhole(stats);
        // The limit guards against a collection that has grown since its statistics were read.
        BsonDocument command = whole
                ? Commands.aggregate(namespace.collection(), doc("$limit", 2 * WHOLE_DOCUMENTS), MEASURE, GATHER)
                : CheapSample.aggregate(stats, SAMPLED, MEASURE, GATHER);
        double storedBytes =
                whole ? stats.sum(CollectionStats.Part::sizeBytes) : CheapSample.storedBytes(stats, SAMPLED);
        return context.background
                .pay(
                        BackgroundBudget.Reader.SURVEY,
                        () -> context.readInBulk(namespace, command),
                        () -> context.isCachedForBulk(stats) ? 0 : storedBytes)
                .onSuccess(rows -> context.emit(parse(namespace, whole, Reply.first(rows))));
    }

    private Extremes parse(Namespace namespace, boolean whole, Reply found) {
        double examined = found.numberOr(0, "examined");
        return new Extremes(
                context.now(),
                namespace,
                !whole
                        ? Extremes.Reach.SAMPLE
                        : examined < 2 * WHOLE_DOCUMENTS ? Extremes.Reach.ALL : Extremes.Reach.PART,
                examined,
                Extremes.largestOf(found.children("largest").stream().map(SweepPage::sized)),
                Optional.of(ArrayLengths.parse(found.child("array"))));
    }
}
