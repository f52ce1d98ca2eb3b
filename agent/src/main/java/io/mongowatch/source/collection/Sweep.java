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
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.source.BackgroundBudget;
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
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Walks each collection in {@code _id} order, a page at a time, for large documents that nobody writes to. */
public final class Sweep implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("sweep")
            .offers(SweepPass.class)
            .offers(Answer.DocumentSize.class)
            .needs(Grant.Resource.DATABASES, "find")
            .polled(ofSeconds(2), Sweep::new);

    private static final String DETECTOR = "large_document";
    private static final double PAGE_BYTES = 16 * MIB;
    private static final double COLD_PAGE_BYTES = 4 * MIB;
    private static final double DOCUMENTS_PER_PAGE_AND_QUERY = 60;
    private static final int MAX_PAGE = 10_000;
    private static final long REST_MILLIS = 6 * 3_600_000;

    private final SourceContext context;
    private final Map<Namespace, Pass> finished = new HashMap<>();
    private final Map<Namespace, Double> unreported = new HashMap<>();

    /** What a document of each collection has lately pulled from disk, which is a whole page where ids are out of storage order. */
    private final Map<Namespace, Double> coldBytesPerDocument = new HashMap<>();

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
        unreported.remove(namespace);
        reading = namespace.equals(reading) ? null : reading;
    }

    @Override
    public Future<String> read() {
        Map<Namespace, Key> bookmarks = context.bookmarks.sweeps();
        // A detector that is turned on, or given a lower size, has not heard of the documents behind the sweep.
        if (!sweptUnder.rulesOf(DETECTOR).equals(context.tuning().rulesOf(DETECTOR))) {
            finished.clear();
            bookmarks.clear();
        }
        sweptUnder = context.tuning();
        if (!context.inventory.collections().isEmpty()) {
            bookmarks.keySet().retainAll(context.inventory.collections().keySet());
        }
        List<CollectionStats> wanted = context.inventory
                .all(CollectionStats.class)
                .filter(stats -> SweepPass.isMadeOf(
                                stats, context.tuning().threshold(DETECTOR, SweepPass.LARGE, stats.namespace()))
                        && context.tuning().enabled(DETECTOR, stats.namespace()))
                .toList();
        List<CollectionStats> readable = rotation.retainReadable(wanted);
        Set<Namespace> names = readable.stream().map(CollectionStats::namespace).collect(Collectors.toSet());
        finished.keySet().retainAll(names);
        unreported.keySet().retainAll(names);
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

    private boolean isDue(CollectionStats stats) {
        Pass last = finished.get(stats.namespace());
        return last == null
                || context.now() - last.atMillis() > REST_MILLIS
                || stats.sum(CollectionStats.Part::sizeBytes) > 2 * last.sizeBytes();
    }

    private Future<?> readPage(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        reading = namespace;
        SweepPage page = new SweepPage(namespace, context.inventory.sharded().get(namespace), pageSize(stats));
        return context.background
                .pay(
                        BackgroundBudget.Reader.SWEEP,
                        () -> context.readInBulk(
                                namespace,
                                page.command(context.bookmarks.sweeps().get(namespace)),
                                page::take),
                        () -> context.isCachedForBulk(stats) ? 0 : page.storedBytes(stats))
                .onSuccess(done -> {
                    if (!namespace.equals(reading)) {
                        return;
                    }
                    if (context.inventory.failure(SweepPass.class, namespace).isPresent()) {
                        context.emit(new ReadResumed(SweepPass.class, namespace));
                    }
                    page.largest(context.now()).forEach(context::emit);
                    coldBytesPerDocument.put(namespace, page.storedBytes(stats) / Math.max(1, page.rows()));
                    unreported.merge(namespace, page.unreportedBytes(), Math::max);
                    page.nextAfter()
                            .ifPresentOrElse(
                                    key -> context.bookmarks.sweeps().put(namespace, key), () -> finish(stats));
                });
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
        return (int) Math.max(2, Math.min(affordable, fitting));
    }

    private void finish(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        context.bookmarks.sweeps().remove(namespace);
        finished.put(namespace, new Pass(context.now(), stats.sum(CollectionStats.Part::sizeBytes)));
        context.emit(new SweepPass(namespace, requireNonNullElse(unreported.remove(namespace), 0.0)));
    }
}
