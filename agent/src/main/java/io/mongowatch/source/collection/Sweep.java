package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.ReadResumed;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.SizeLimits;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.collection.SweepPage;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;

/**
 * Walks each collection in {@code _id} order, a page at a time, for large documents that nobody writes to. In an audit
 * it walks every collection that the survey does not read whole, and measures arrays too.
 */
public final class Sweep implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("sweep")
            .offers(SweepPass.class)
            .offers(Extremes.class)
            .offers(Answer.DocumentSize.class)
            .answers(ChangingField.Find.class, ChangingField.class)
            .needs(Grant.Resource.DATABASES, "find")
            .polled(ofSeconds(2));

    private static final double PAGE_BYTES = 16 * MIB;
    private static final double COLD_PAGE_BYTES = 4 * MIB;
    private static final double DOCUMENTS_PER_PAGE_AND_QUERY = 60;
    private static final int MAX_PAGE = 10_000;
    private static final long REST_MILLIS = 6 * 3_600_000;

    /** An audit stops waiting for a pass once it has read this many times the documents that there were at first. */
    private static final double OUTRUN = 1.5;

    /** A page that measures arrays, as in an audit, takes about this many times as long. */
    private static final double ARRAY_COST = 4;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final Examination examination;

    /** Where the next page of each collection begins. These outlast a restart. */
    private final Map<Namespace, Key> bookmarks;

    private final Map<Namespace, Walk> walks = new HashMap<>();
    private final Rotation<Void> rotation;
    private List<Tuning.Rule> sweptUnder;

    /** What this run of the agent has learned from its pages of one collection. */
    private static final class Walk {
        final double firstDocuments;

        /** What a document has lately pulled from disk. That is a whole page where ids are out of storage order. */
        double coldBytesPerDocument = CollectionStats.PAGE_BYTES;

        /** What the present pass has found, if this run saw it begin. */
        @Nullable
        Extremes found;

        double unreportedBytes;

        /** When the last pass ended, and the collection's size then. */
        @Nullable
        Point finished;

        Walk(CollectionStats stats) {
            firstDocuments = stats.documents();
        }
    }

    public Sweep(
            EngineLink engine,
            CollectionReads reads,
            CollectionActivity activity,
            Bookmarks bookmarks,
            Examination examination) {
        this.engine = engine;
        this.reads = reads;
        this.examination = examination;
        this.bookmarks = bookmarks.sweeps();
        rotation = new Rotation<>(engine, SPEC::reason, List.of(SweepPass.class));
        sweptUnder = engine.tuning().rulesOf(SizeLimits.LARGE_KIND);
        activity.onDrop(namespace -> {
            this.bookmarks.remove(namespace);
            walks.remove(namespace);
        });
    }

    @Override
    public Future<String> read() {
        // A detector that is turned on, or given a lower size, has not heard of the documents behind the sweep.
        List<Tuning.Rule> rules = engine.tuning().rulesOf(SizeLimits.LARGE_KIND);
        if (!rules.equals(sweptUnder)) {
            sweptUnder = rules;
            walks.clear();
            bookmarks.clear();
        }
        if (!engine.inventory().collections().isEmpty()) {
            bookmarks.keySet().retainAll(engine.inventory().collections().keySet());
        }
        List<CollectionStats> wanted = wanted();
        List<CollectionStats> readable = rotation.retainReadable(wanted, reads);
        walks.keySet()
                .retainAll(readable.stream().map(CollectionStats::namespace).collect(Collectors.toSet()));
        long swept =
                walks.values().stream().filter(walk -> walk.finished != null).count();
        engine.emit(new Coverage("sweep", (int) swept, wanted.size()));
        // Among collections that have waited equally, large averages are the likeliest to hide a large document.
        Optional<CollectionStats> next = readable.stream()
                .filter(stats ->
                        isDue(stats) && reads.affords(BackgroundBudget.Reader.SWEEP, stats.namespace(), price(stats)))
                .min(Comparator.comparing((CollectionStats each) -> rotation.triedMillis(each.namespace()))
                        .thenComparing(each -> -each.averageDocumentBytes()));
        return rotation.visit(next.stream(), this::readPage).compose(done -> rotation.verdict());
    }

    private static double price(CollectionStats stats) {
        return Math.min(COLD_PAGE_BYTES, stats.dataBytes());
    }

    private List<CollectionStats> wanted() {
        return engine.inventory()
                .all(CollectionStats.class)
                .filter(stats -> mayHideLarge(stats)
                        || (examination.isAudit()
                                && !CheapSample.isSmall(stats)
                                && !stats.isTimeSeries()
                                && !stats.isGridFsChunks()))
                .toList();
    }

    private boolean mayHideLarge(CollectionStats stats) {
        return SweepPass.isMadeOf(
                stats, SizeLimits.of(engine.tuning(), stats.namespace()).largeBytes());
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), CollectionStats::documents, this::doneShare));
    }

    private double doneShare(CollectionStats stats) {
        Walk walk = walks.getOrDefault(stats.namespace(), new Walk(stats));
        double share = walk.found == null ? 0 : walk.found.examined() / (1 + walk.firstDocuments);
        return walk.finished != null || share > OUTRUN || rotation.isGivenUp(stats.namespace())
                ? 1
                : Math.min(0.99, share);
    }

    private boolean isDue(CollectionStats stats) {
        Walk walk = walks.get(stats.namespace());
        Point last = walk == null ? null : walk.finished;
        return last == null || engine.now() - last.atMillis() > REST_MILLIS || stats.dataBytes() > 2 * last.value();
    }

    private Future<Void> readPage(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        Walk walk = walks.computeIfAbsent(namespace, unused -> new Walk(stats));
        int limit = pageSize(stats, walk);
        SweepPage page =
                new SweepPage(namespace, engine.inventory().sharded().get(namespace), limit, examination.isAudit());
        BsonDocument command = page.command(bookmarks.get(namespace))
                .append("batchSize", new BsonInt32(Math.min(limit, Gateway.BATCH_SIZE)));
        return reads.admit(BackgroundBudget.Reader.SWEEP, namespace, price(stats))
                .compose(read -> read.each(command, page::take, () -> page.storedBytes(stats)))
                .onSuccess(done -> {
                    // The collection may have been dropped meanwhile.
                    if (walk.equals(walks.get(namespace))) {
                        report(page, stats, walk);
                        moveOn(page, stats, walk);
                    }
                });
    }

    private void report(SweepPage page, CollectionStats stats, Walk walk) {
        Namespace namespace = stats.namespace();
        if (engine.inventory().failure(SweepPass.class, namespace).isPresent()) {
            engine.emit(new ReadResumed(SweepPass.class, namespace));
        }
        if (mayHideLarge(stats)) {
            page.largest(engine.now()).forEach(engine::emit);
        }
        if (!bookmarks.containsKey(namespace)) {
            walk.found = new Extremes(0, namespace, Extremes.Reach.PART, 0, List.of(), Optional.empty());
        }
        Extremes found = page.extremes(engine.now());
        if (walk.found != null) {
            boolean whole = page.nextAfter().isEmpty() && !page.isCutShort();
            found = walk.found.and(found, whole ? Extremes.Reach.ALL : Extremes.Reach.PART);
            walk.found = found;
        }
        engine.emit(found);
    }

    private void moveOn(SweepPage page, CollectionStats stats, Walk walk) {
        Namespace namespace = stats.namespace();
        walk.coldBytesPerDocument = page.storedBytes(stats) / Math.max(1, page.rows());
        walk.unreportedBytes = Math.max(walk.unreportedBytes, page.unreportedBytes());
        Optional<Key> next = page.nextAfter();
        if (next.isPresent()) {
            bookmarks.put(namespace, next.get());
            return;
        }
        bookmarks.remove(namespace);
        engine.emit(new SweepPass(namespace, walk.unreportedBytes));
        walk.finished = new Point(engine.now(), stats.dataBytes());
        walk.found = null;
        walk.unreportedBytes = 0;
    }

    /** As many documents as fit in a page's bytes and in the budget of queries. */
    private int pageSize(CollectionStats stats, Walk walk) {
        boolean cached = reads.isCachedForBulk(stats);
        double average = stats.averageDocumentBytes();
        double fitting = cached ? PAGE_BYTES / average : COLD_PAGE_BYTES / Math.max(average, walk.coldBytesPerDocument);
        if (examination.isAudit()) {
            // A cold page is small enough already. Each failure shrinks the next page, which would time out too.
            fitting /= Math.pow(ARRAY_COST, (cached ? 1 : 0) + Math.min(3, rotation.failures(stats.namespace())));
        }
        double affordable = Math.min(MAX_PAGE, engine.tuning().queriesPerSecond() * DOCUMENTS_PER_PAGE_AND_QUERY);
        return (int) Math.max(2, Math.min(affordable, fitting));
    }
}
