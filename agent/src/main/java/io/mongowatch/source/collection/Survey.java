package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.MeasurementCount;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.ExtremesParser;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.CollectionActivity;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Describes each collection for the page and the audit: the use of its indexes, its largest documents and its longest
 * array. It reads a small collection whole and samples a larger one. No detector rests on it, so a failure is noted
 * for that collection alone.
 */
public final class Survey implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("survey")
            .offers(Extremes.class)
            .offers(MeasurementCount.class)
            .answers(Revisit.Indexes.class, IndexUse.class)
            .answers(Revisit.Documents.class, Revisit.Measured.class)
            .answers(IndexCheck.class, IndexCheck.Found.class)
            .answers(Selectivity.Find.class, Selectivity.class)
            .needs(Grant.Resource.DATABASES, "find")
            .uses(Grant.Resource.DATABASES, "indexStats", "listIndexes")
            .easedWhenQuiet()
            .polled(ofSeconds(2));

    /** What a shard's own login needs for its members to be asked how often they used each index. */
    public static final Grant MEMBER_GRANT = new Grant(Grant.Resource.DATABASES, List.of("indexStats"));

    private static final int SAMPLED = 100;
    private static final int COUNTED_BUCKETS = 1000;
    private static final long REST_MILLIS = 6 * 3_600_000;
    /** After a failure, or if the collection has since doubled or halved. */
    private static final long SHORT_REST_MILLIS = 60_000;
    /** A large collection that has been written to is sampled again after this. */
    private static final long WRITTEN_REST_MILLIS = 3_600_000;
    /** A small one is read again no faster than this on average. */
    private static final double REREAD_BYTES_PER_SECOND = 16.0 * KIB;

    private static final double REREAD_DOCUMENTS_PER_SECOND = 50;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final CollectionActivity activity;
    private final Examination examination;
    private final IndexVisits indexes;
    private final Rotation<Contents> rotation;

    /** The figures of a collection that move when it is written to. */
    private record Contents(double sizeBytes, double documents, double writes) {
        Contents(CollectionStats stats) {
            this(
                    stats.dataBytes(),
                    stats.documents(),
                    stats.sum(part -> part.work().writes()));
        }
    }

    public Survey(
            EngineLink engine,
            CollectionReads reads,
            CollectionActivity activity,
            Examination examination,
            IndexVisits indexes) {
        this.engine = engine;
        this.reads = reads;
        this.activity = activity;
        this.examination = examination;
        this.indexes = indexes;
        rotation = new Rotation<>(engine, SPEC::reason, List.of(Extremes.class));
    }

    private List<CollectionStats> wanted() {
        return engine.inventory()
                .all(CollectionStats.class)
                .filter(stats -> !stats.isTimeSeries() || needsCounting(stats))
                .toList();
    }

    /** After a restart, the server's counters say nothing of a time series that is seldom written to. */
    private static boolean needsCounting(CollectionStats series) {
        return series.measurements().isEmpty() && series.documents() <= COUNTED_BUCKETS && CheapSample.isSmall(series);
    }

    @Override
    public Future<String> read() {
        Set<Namespace> inUse = activity.recentlyUsed();
        List<CollectionStats> busiestFirst = rotation.retainReadable(wanted(), reads).stream()
                .sorted(Comparator.comparing((CollectionStats each) -> !inUse.contains(each.namespace()))
                        .thenComparingDouble(each -> -operations(each)))
                .toList();
        Stream<CollectionStats> due = rotation.due(busiestFirst, this::restMillis)
                .filter(stats -> reads.affords(BackgroundBudget.Reader.SURVEY, stats.namespace(), price(stats)))
                .limit(examination.perRound(1));
        return indexes.read(
                        busiestFirst.stream()
                                .filter(stats -> !stats.isTimeSeries())
                                .toList(),
                        inUse)
                .compose(done -> rotation.visit(due, this::measure))
                .map("");
    }

    private static double price(CollectionStats stats) {
        return CheapSample.isSmall(stats) ? stats.dataBytes() : CheapSample.storedBytes(stats, SAMPLED);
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

    private double restMillis(CollectionStats stats) {
        Contents before = rotation.kept(stats.namespace()).orElse(null);
        if (before == null) {
            return rotation.isSettled(stats.namespace()) ? SHORT_REST_MILLIS : 0;
        }
        Contents now = new Contents(stats);
        double change = (1 + now.sizeBytes()) / (1 + before.sizeBytes());
        if (change > 2 || change < 0.5) {
            return SHORT_REST_MILLIS;
        }
        if (now.equals(before) || examination.isHasty()) {
            return REST_MILLIS;
        }
        double seconds =
                Math.max(now.sizeBytes() / REREAD_BYTES_PER_SECOND, now.documents() / REREAD_DOCUMENTS_PER_SECOND);
        return CheapSample.isSmall(stats) ? Math.max(SHORT_REST_MILLIS, 1000 * seconds) : WRITTEN_REST_MILLIS;
    }

    private Future<Contents> measure(CollectionStats stats) {
        return reads.admit(BackgroundBudget.Reader.SURVEY, stats.namespace(), price(stats))
                .compose(read -> stats.isTimeSeries() ? count(read, stats) : findExtremes(read, stats))
                .onSuccess(engine::emit)
                .map(new Contents(stats));
    }

    private static Future<Observation> count(CollectionReads.BulkRead read, CollectionStats series) {
        double buckets = series.sum(CollectionStats.Part::ownedDocuments);
        return read.list(
                        Commands.aggregate(series.namespace().collection(), doc("$count", "n")),
                        rows -> series.dataBytes())
                .map(rows -> new MeasurementCount(
                        series.namespace(), Reply.first(rows).numberOr(0, "n"), buckets));
    }

    private Future<Observation> findExtremes(CollectionReads.BulkRead read, CollectionStats stats) {
        return CheapSample.wholeOrDraw(read, stats, SAMPLED, ExtremesParser.STAGES)
                .map(found -> ExtremesParser.parse(
                        engine.now(), stats.namespace(), examined -> reach(stats, examined), found));
    }

    private static Extremes.Reach reach(CollectionStats stats, double examined) {
        if (!CheapSample.isSmall(stats)) {
            return Extremes.Reach.SAMPLE;
        }
        return examined < CheapSample.WHOLE_LIMIT ? Extremes.Reach.ALL : Extremes.Reach.PART;
    }
}
