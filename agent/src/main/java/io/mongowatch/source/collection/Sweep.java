package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadResumed;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.SizeLimits;
import io.mongowatch.model.collection.SweepPass;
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
import java.util.stream.Collectors;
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
            .answers(ChangingField.Find.class, ChangingField.class, ChangingFieldSearch::answer)
            .needs(Grant.Resource.DATABASES, "find")
            .polled(ofSeconds(2), Sweep::new);

    private static final double PAGE_BYTES = 16 * MIB;
    private static final double COLD_PAGE_BYTES = 4 * MIB;
    private static final double DOCUMENTS_PER_PAGE_AND_QUERY = 60;
    private static final int MAX_PAGE = 10_000;
    private static final double OUTRUN = 1.5;
    private static final long REST_MILLIS = 6 * 3_600_000;

    private final SourceContext context;
    private final Map<Namespace, Pass> finished = new HashMap<>();
    private final Map<Namespace, Double> unreported = new HashMap<>();

    /**
     * What a document of each collection has lately pulled from disk, which is a whole page where ids are out of
     * storage order.
     */
    private final Map<Namespace, Double> coldBytesPerDocument = new HashMap<>();

    /** What each pass that is under way has found, if this run saw it begin. */
    private final Map<Namespace, Extremes> passing = new HashMap<>();

    /**
     * How many documents each collection held when it was first swept. An audit does not wait for a sweep that inserts
     * outrun.
     */
    private final Map<Namespace, Double> firstCounts = new HashMap<>();

    private final Rotation rotation;
    private Tuning sweptUnder;
    /** The collection whose page is being read, unless it has been dropped meanwhile. */
    private @Nullable Namespace reading;

    private record Pass(long atMillis, double sizeBytes) {}

    Sweep(SourceContext context) {
        this.context = context;
        rotation = new Rotation(context, SPEC, List.of(SweepPass.class));
        sweptUnder = context.tuning();
        context.activity.onDrop(this::forget);
    }

    private void forget(Namespace namespace) {
        context.bookmarks.sweeps().remove(namespace);
        finished.remove(namespace);
        passing.remove(namespace);
        unreported.remove(namespace);
        firstCounts.remove(namespace);
        coldBytesPerDocument.remove(namespace);
        reading = namespace.equals(reading) ? null : reading;
    }

    @Override
    public Future<String> read() {
        Map<Namespace, Key> bookmarks = context.bookmarks.sweeps();
        // A detector that is turned on, or given a lower size, has not heard of the documents behind the sweep.
        if (!sweptUnder.rulesOf(SizeLimits.LARGE_KIND).equals(context.tuning().rulesOf(SizeLimits.LARGE_KIND))) {
            finished.clear();
            bookmarks.clear();
        }
        sweptUnder = context.tuning();
        if (!context.inventory.collections().isEmpty()) {
            bookmarks.keySet().retainAll(context.inventory.collections().keySet());
        }
        List<CollectionStats> wanted = wanted();
        List<CollectionStats> readable = rotation.retainReadable(wanted);
        Set<Namespace> names = readable.stream().map(CollectionStats::namespace).collect(Collectors.toSet());
        finished.keySet().retainAll(names);
        unreported.keySet().retainAll(names);
        passing.keySet().retainAll(names);
        firstCounts.keySet().retainAll(names);
        coldBytesPerDocument.keySet().retainAll(names);
        context.emit(new Coverage("sweep", finished.size(), wanted.size()));
        // Among collections that have waited equally, large averages are the likeliest to hide a large document.
        return readable.stream()
                .filter(stats -> isDue(stats)
                        && context.background.allows(BackgroundBudget.Reader.SWEEP, context.isCachedForBulk(stats)))
                .min(Comparator.comparing((CollectionStats each) -> rotation.triedMillis(each.namespace()))
                        .thenComparing(each -> -each.averageDocumentBytes()))
                .map(due -> rotation.note(due.namespace(), readPage(due)))
                .orElse(Future.succeededFuture())
                .compose(done -> rotation.verdict());
    }

    private List<CollectionStats> wanted() {
        return context.inventory
                .all(CollectionStats.class)
                .filter(stats -> mayHideLarge(stats)
                        || (context.examination.isAudit()
                                && !Survey.readsWhole(stats)
                                && !stats.isTimeSeries()
                                && !stats.isGridFsChunks()))
                .toList();
    }

    private boolean mayHideLarge(CollectionStats stats) {
        return SweepPass.isMadeOf(
                stats, SizeLimits.of(context.tuning(), stats.namespace()).largeBytes());
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), stats -> stats.documents(), this::doneShare));
    }

    private double doneShare(CollectionStats stats) {
        if (finished.containsKey(stats.namespace()) || rotation.isGivenUp(stats.namespace())) {
            return 1;
        }
        Extremes sofar = passing.get(stats.namespace());
        double share = sofar == null ? 0 : sofar.examined() / (1 + firstCounts.getOrDefault(stats.namespace(), 0.0));
        return share > OUTRUN ? 1 : Math.min(0.99, share);
    }

    private boolean isDue(CollectionStats stats) {
        Pass last = finished.get(stats.namespace());
        return last == null
                || context.now() - last.atMillis() > REST_MILLIS
                || stats.sum(CollectionStats.Part::sizeBytes) > 2 * last.sizeBytes();
    }

    private Future<?> readPage(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        firstCounts.putIfAbsent(namespace, stats.documents());
        reading = namespace;
        SweepPage page = new SweepPage(
                namespace, context.inventory.sharded().get(namespace), pageSize(stats), context.examination.isAudit());
        return context.readInBulk(
                        BackgroundBudget.Reader.SWEEP,
                        namespace,
                        page.command(context.bookmarks.sweeps().get(namespace)),
                        page::take,
                        () -> page.storedBytes(stats))
                .onSuccess(done -> {
                    if (!namespace.equals(reading)) {
                        return;
                    }
                    if (context.inventory.failure(SweepPass.class, namespace).isPresent()) {
                        context.emit(new ReadResumed(SweepPass.class, namespace));
                    }
                    if (mayHideLarge(stats)) {
                        page.largest(context.now()).forEach(context::emit);
                    }
                    noteExtremes(namespace, page);
                    coldBytesPerDocument.put(namespace, page.storedBytes(stats) / Math.max(1, page.rows()));
                    unreported.merge(namespace, page.unreportedBytes(), Math::max);
                    page.nextAfter()
                            .ifPresentOrElse(
                                    key -> context.bookmarks.sweeps().put(namespace, key), () -> finish(stats));
                });
    }

    /** Call it before the bookmark moves. */
    private void noteExtremes(Namespace namespace, SweepPage page) {
        Extremes found = page.extremes(context.now());
        Extremes before = context.bookmarks.sweeps().containsKey(namespace)
                ? passing.remove(namespace)
                : new Extremes(0, namespace, Extremes.Reach.PART, 0, List.of(), Optional.empty());
        if (before == null) {
            context.emit(found);
            return;
        }
        boolean more = page.nextAfter().isPresent();
        Extremes together = before.and(found, more || page.isCutShort() ? Extremes.Reach.PART : Extremes.Reach.ALL);
        if (more) {
            passing.put(namespace, together);
        }
        context.emit(together);
    }

    private int pageSize(CollectionStats stats) {
        double affordable = Math.min(MAX_PAGE, context.tuning().queriesPerSecond() * DOCUMENTS_PER_PAGE_AND_QUERY);
        double average = stats.averageDocumentBytes();
        double fitting = context.isCachedForBulk(stats)
                ? PAGE_BYTES / average
                : COLD_PAGE_BYTES
                        / Math.max(
                                average,
                                coldBytesPerDocument.getOrDefault(stats.namespace(), CollectionStats.PAGE_BYTES));
        // An audit's pages take longer, and one that ran out of time would do so again.
        double eased =
                context.examination.isAudit() ? Math.pow(4, -Math.min(4, 1 + rotation.failures(stats.namespace()))) : 1;
        return (int) Math.max(
                2, Math.min(affordable, fitting * (context.isCachedForBulk(stats) ? eased : Math.min(1, 4 * eased))));
    }

    private void finish(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        context.bookmarks.sweeps().remove(namespace);
        finished.put(namespace, new Pass(context.now(), stats.sum(CollectionStats.Part::sizeBytes)));
        context.emit(new SweepPass(namespace, requireNonNullElse(unreported.remove(namespace), 0.0)));
    }
}
