package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.MapCollection;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.ChangingFieldParser;
import io.mongowatch.parse.collection.DocumentParser;
import io.mongowatch.parse.collection.ExtremesParser;
import io.mongowatch.parse.collection.TopLevelKeys;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Map;

/** Answers the probes that look into a few documents. */
public final class DocumentProbes {
    private static final int COMPARED_DOCUMENTS = 20;
    private static final double COMPARED_BYTES = 32.0 * MIB;
    private static final long COMPARISON_KEPT_MILLIS = Duration.ofMinutes(10).toMillis();
    private static final int MAX_MEASUREMENTS = 500;
    private static final double MAX_BUCKET_BYTES = 4.0 * MIB;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final Definitions definitions;
    private final Map<Namespace, Comparison> comparisons = new BoundedMap<>(200);

    /** Whether a collection's first documents differ in their top-level names, as maps do. */
    private record Comparison(long atMillis, Future<Boolean> differ) {}

    public DocumentProbes(EngineLink engine, Servers servers, CollectionReads reads) {
        this.engine = engine;
        this.reads = reads;
        definitions = new Definitions(servers, reads);
    }

    public Future<Answer.DocumentSize> size(Probe.SizeDocument probe) {
        DocumentId document = probe.subject();
        return reads.fetch(
                        Priority.URGENT,
                        document.namespace(),
                        Aggregation.on(document.namespace(), DocumentParser.sizeStages(document)))
                .map(reply -> DocumentParser.size(engine.now(), document, reply));
    }

    /** If the document is a map, the engine is told so before it hears any of the names. */
    public Future<Answer.FieldSizes> fields(Probe.SizeFields probe) {
        DocumentId document = probe.subject();
        return reads.fetch(
                        Priority.URGENT,
                        document.namespace(),
                        Aggregation.on(document.namespace(), DocumentParser.fieldsStages(document)))
                .compose(reply -> isMap(document.namespace(), reply).map(isMap -> {
                    if (isMap) {
                        engine.emit(new MapCollection(document.namespace()));
                    }
                    return DocumentParser.fields(document, reply, isMap);
                }));
    }

    private Future<Boolean> isMap(Namespace namespace, Reply document) {
        if (TopLevelKeys.inDocument(document)) {
            return Future.succeededFuture(true);
        }
        Comparison last = comparisons.get(namespace);
        if (last == null || last.differ().failed() || engine.now() - last.atMillis() > COMPARISON_KEPT_MILLIS) {
            last = new Comparison(engine.now(), compare(namespace));
            comparisons.put(namespace, last);
        }
        return last.differ()
                .recover(failure -> failure instanceof BackgroundBudget.Spent
                        ? Future.failedFuture(failure)
                        : Future.succeededFuture(false));
    }

    /** It keeps users' data out of the alerts, so it is charged for its bytes but does not wait for a debt of them. */
    private Future<Boolean> compare(Namespace namespace) {
        double average = averageBytes(namespace);
        int documents = (int) Math.min(COMPARED_DOCUMENTS, COMPARED_BYTES / Math.max(1, average));
        return documents < TopLevelKeys.MIN_RARE_NAMES
                ? Future.succeededFuture(false)
                : reads.admitCached(BackgroundBudget.Reader.PROBES, namespace)
                        .compose(read -> read.list(
                                Aggregation.on(namespace, TopLevelKeys.stages(documents)),
                                rows -> rows.size() * average))
                        .map(TopLevelKeys::inCollection);
    }

    /** The primaries are asked, since a secondary may not yet have the write that led to the question. */
    public Future<Revisit.Measured> measureAgain(Revisit.Documents probe) {
        long began = engine.now();
        return reads.admitCached(BackgroundBudget.Reader.SURVEY, probe.subject())
                .compose(read ->
                        read.listOnPrimaries(Aggregation.on(probe.subject(), ExtremesParser.stages(probe)), rows -> 0))
                .map(rows -> ExtremesParser.parse(began, probe, Reply.first(rows)));
    }

    /** A backward scan reads the newest buckets. At worst each measurement lies in a bucket of its own. */
    public Future<ChangingField> changingField(ChangingField.Find probe) {
        Namespace namespace = probe.subject();
        double bucketBytes = averageBytes(namespace);
        int limit = (int) Math.max(2, Math.min(MAX_MEASUREMENTS, MAX_BUCKET_BYTES / Math.max(1, bucketBytes)));
        return reads.admitProbe(namespace)
                .compose(read -> definitions
                        .options(namespace)
                        .map(options -> Aggregation.on(namespace, ChangingFieldParser.stages(options, limit))
                                .append("hint", doc("$natural", -1)))
                        .compose(command -> read.list(command, rows -> limit * bucketBytes)))
                .map(rows -> ChangingFieldParser.parse(namespace, rows));
    }

    private double averageBytes(Namespace namespace) {
        return engine.inventory()
                .last(CollectionStats.class, namespace)
                .map(CollectionStats::averageDocumentBytes)
                .orElse(0.0);
    }
}
