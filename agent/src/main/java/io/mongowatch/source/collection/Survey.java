package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.MeasurementCount;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;

/**
 * Describes each collection for the page and the audit: the use of its indexes, its largest documents and its longest array. It reads
 * a small collection whole and samples a larger one. No detector rests on it, so what it cannot read is noted for that collection alone.
 */
public final class Survey implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("survey")
            .offers(Extremes.class)
            .offers(MeasurementCount.class)
            .answers(
                    Revisit.Indexes.class,
                    IndexUse.class,
                    (context, probe) -> new IndexReader(context).read(probe.subject()))
            .answers(Revisit.Documents.class, Revisit.Measured.class, Survey::measureAgain)
            .answers(IndexCheck.class, IndexCheck.Found.class, IndexChecks::answer)
            .needs(Grant.Resource.DATABASES, "find")
            .uses(Grant.Resource.DATABASES, "indexStats", "listIndexes")
            .easedWhenQuiet()
            .polled(ofSeconds(2), Survey::new);

    /** What a shard's own login needs for its members to be asked how often they used each index. */
    public static final Grant MEMBER_GRANT = new Grant(Grant.Resource.DATABASES, List.of("indexStats"));

    private static final double WHOLE_BYTES = 8.0 * MIB;
    private static final int WHOLE_DOCUMENTS = 25_000;
    private static final int SAMPLED = 100;
    private static final int MAX_MEASURED = 8;
    private static final int COUNTED_BUCKETS = 1000;
    private static final long REST_MILLIS = 6 * 3_600_000;
    /** After a failure, or if the collection has since doubled or halved. */
    private static final long SHORT_REST_MILLIS = 60_000;
    /** A large collection that has been written to is sampled again after this. */
    private static final long WRITTEN_REST_MILLIS = 3_600_000;
    /** A small one is read again no faster than this on average. */
    private static final double REREAD_BYTES_PER_SECOND = 16.0 * KIB;

    private static final double REREAD_DOCUMENTS_PER_SECOND = 50;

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
                    "deeper",
                    doc("$max", "$array.deeper"),
                    "largest",
                    doc("$maxN", doc("input", "$document", "n", MAX_MEASURED))));

    private final SourceContext context;
    private final Rotation rotation;
    private final IndexVisits indexes;
    private final Map<Namespace, Contents> surveyed = new HashMap<>();

    /** The figures of a collection that move when it is written to. */
    private record Contents(double sizeBytes, double documents, double writes) {
        Contents(CollectionStats stats) {
            this(
                    stats.sum(CollectionStats.Part::sizeBytes),
                    stats.documents(),
                    stats.sum(part -> part.work().writes()));
        }
    }

    Survey(SourceContext context) {
        this.context = context;
        rotation = new Rotation(context, SPEC, List.of(Extremes.class));
        indexes = new IndexVisits(context);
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
                .filter(stats -> !stats.isTimeSeries() || needsCounting(stats))
                .toList();
    }

    /** After a restart, the server's counters say nothing of a time series that is seldom written to. */
    private static boolean needsCounting(CollectionStats series) {
        return series.measurements().isEmpty() && series.documents() <= COUNTED_BUCKETS && readsWhole(series);
    }

    @Override
    public Future<String> read() {
        Set<Namespace> inUse = context.activity.recentlyUsed();
        List<CollectionStats> busiestFirst = rotation.retainReadable(wanted()).stream()
                .sorted(Comparator.comparing((CollectionStats each) -> !inUse.contains(each.namespace()))
                        .thenComparingDouble(each -> -operations(each)))
                .toList();
        surveyed.keySet().retainAll(context.inventory.collections().keySet());
        List<CollectionStats> due = busiestFirst.stream()
                .filter(this::isDue)
                .sorted(Comparator.comparingLong(each -> rotation.triedMillis(each.namespace())))
                .limit(context.examination.perRound(1))
                .toList();
        return indexes.read(busiestFirst.stream()
                        .filter(stats -> !stats.isTimeSeries())
                        .toList())
                .compose(done -> SourceContext.inTurn(
                        due,
                        stats -> context.background.allows(
                                        BackgroundBudget.Reader.SURVEY, context.isCachedForBulk(stats))
                                ? rotation.note(stats.namespace(), measure(stats))
                                : Future.succeededFuture()))
                .map("");
    }

    /** Since its primaries started. */
    private static double operations(CollectionStats stats) {
        double all = 0;
        for (CollectionStats.Part part : stats.shards().values()) {
            all += part.work().reads() + part.work().writes();
        }
        return all;
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(
                wanted(),
                stats -> rotation.isGivenUp(stats.namespace())
                        || (rotation.wasRead(stats.namespace())
                                && (stats.isTimeSeries() || indexes.wasTried(stats.namespace())))));
    }

    private boolean isDue(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        return !rotation.isSettled(namespace) || context.now() - rotation.triedMillis(namespace) > restMillis(stats);
    }

    private double restMillis(CollectionStats stats) {
        Contents before = surveyed.get(stats.namespace());
        if (before == null || !rotation.wasRead(stats.namespace())) {
            return SHORT_REST_MILLIS;
        }
        Contents now = new Contents(stats);
        double change = (1 + now.sizeBytes()) / (1 + before.sizeBytes());
        if (change > 2 || change < 0.5) {
            return SHORT_REST_MILLIS;
        }
        if (now.equals(before) || context.examination.isHasty()) {
            return REST_MILLIS;
        }
        double seconds =
                Math.max(now.sizeBytes() / REREAD_BYTES_PER_SECOND, now.documents() / REREAD_DOCUMENTS_PER_SECOND);
        return readsWhole(stats) ? Math.max(SHORT_REST_MILLIS, 1000 * seconds) : WRITTEN_REST_MILLIS;
    }

    /** An aggregation over all of a small collection, or over a sample of a larger one. */
    static BsonDocument overSome(CollectionStats stats, int sampled, BsonDocument first, BsonDocument second) {
        // The limit guards against a collection that has grown since its statistics were read.
        return readsWhole(stats)
                ? Commands.aggregate(stats.namespace().collection(), doc("$limit", 2 * WHOLE_DOCUMENTS), first, second)
                : CheapSample.aggregate(stats, sampled, first, second);
    }

    /** The storage that such an aggregation touches. */
    static double storedBytes(CollectionStats stats, int sampled) {
        return readsWhole(stats) ? stats.sum(CollectionStats.Part::sizeBytes) : CheapSample.storedBytes(stats, sampled);
    }

    private Future<?> measure(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        surveyed.put(namespace, new Contents(stats));
        if (stats.isTimeSeries()) {
            return context.readInBulk(
                            BackgroundBudget.Reader.SURVEY,
                            namespace,
                            Commands.aggregate(namespace.collection(), doc("$count", "n")),
                            rows -> storedBytes(stats, SAMPLED))
                    .onSuccess(rows -> context.emit(new MeasurementCount(
                            namespace,
                            Reply.first(rows).numberOr(0, "n"),
                            stats.sum(CollectionStats.Part::ownedDocuments))));
        }
        return context.readInBulk(
                        BackgroundBudget.Reader.SURVEY,
                        namespace,
                        overSome(stats, SAMPLED, MEASURE, GATHER),
                        rows -> storedBytes(stats, SAMPLED))
                .onSuccess(rows -> context.emit(parse(namespace, readsWhole(stats), Reply.first(rows))));
    }

    private Extremes parse(Namespace namespace, boolean whole, Reply found) {
        double examined = found.numberOr(0, "examined");
        Extremes.Reach ofWhole = examined < 2 * WHOLE_DOCUMENTS ? Extremes.Reach.ALL : Extremes.Reach.PART;
        return new Extremes(
                context.now(),
                namespace,
                whole ? ofWhole : Extremes.Reach.SAMPLE,
                examined,
                Extremes.largestOf(sizes(found).stream()),
                Optional.of(longestArray(found)));
    }

    /** The primaries are asked, since a secondary may not yet have the write that led to the question. */
    private static Future<Revisit.Measured> measureAgain(SourceContext context, Revisit.Documents probe) {
        Namespace namespace = probe.subject();
        long began = context.now();
        BsonDocument wanted = doc(
                "$match", doc("$or", probe.ids().stream().map(BsonKey::filter).toList()));
        // An _id need not be unique across shards, and the limit keeps every document that was read in the answer.
        BsonDocument command =
                Commands.aggregate(namespace.collection(), wanted, doc("$limit", MAX_MEASURED), MEASURE, GATHER);
        // Documents that have just been written are in the cache.
        return (context.background.allows(BackgroundBudget.Reader.SURVEY, true)
                        ? context.ifReadable(namespace)
                        : Future.<Void>failedFuture(new ServerError(0, "the background budget is spent")))
                .compose(allowed -> context.background.pay(
                        BackgroundBudget.Reader.SURVEY, () -> context.broadcast(namespace, command), () -> 0))
                .map(Reply::first)
                .map(found -> new Revisit.Measured(began, probe, sizes(found), longestArray(found)));
    }

    private static List<Extremes.Sized> sizes(Reply found) {
        return found.children("largest").stream().map(SweepPage::sized).toList();
    }

    private static Extremes.LongArray longestArray(Reply found) {
        return ArrayLengths.parse(found.child("array")).or(new Extremes.LongArray("", 0, null, found.isTrue("deeper")));
    }
}
