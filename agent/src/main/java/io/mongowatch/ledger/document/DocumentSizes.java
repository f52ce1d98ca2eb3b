package io.mongowatch.ledger.document;

import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.SizeLimits;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Keeps each known size of a document with its age, and asks for the next. An update makes a document a suspect, and a
 * suspect that measures large is followed. Inserts that keep getting larger form a succession, and each collection's
 * largest documents are listed whatever their size. Collections take turns at the probes.
 */
public final class DocumentSizes implements Ledger {
    public static final LedgerSpec<DocumentSizes> SPEC = new LedgerSpec<>(DocumentSizes.class, DocumentSizes::new);

    private static final int SIZES_PER_ROUND = 4;
    private static final int FIELDS_PER_ROUND = 2;

    /** A document is followed from this share of the floor. */
    private static final double FOLLOWED_SHARE = 0.9;

    /** It is kept until it is under this share, so that a queue is remembered between its fillings. */
    private static final double KEPT_SHARE = 0.25;

    private final LedgerHost host;
    private final GrowthSuspects suspects;
    private final FollowedDocuments followed;
    private final CollectionExtremes extremes;
    private final RefusedRuns refusals;
    private final SubjectMap<Namespace, Succession> successions;

    /** The kinds of the detectors that have judged since the latest round began. */
    private final Set<String> judges = new HashSet<>();

    private final Set<Namespace> waiting = new HashSet<>();

    private DocumentSizes(LedgerHost host) {
        this.host = host;
        suspects = new GrowthSuspects(host.memory(), host.inventory().memory().pool(MemoryBudget.Share.DETECTORS));
        followed = new FollowedDocuments(host);
        extremes = new CollectionExtremes(host);
        refusals = new RefusedRuns(host.memory());
        successions = host.memory().cache(succession -> Succession.SIZE_BYTES);
    }

    @Override
    public void observe(Observation observation) {
        if (host.isPast()) {
            // No document can be measured as it was.
            return;
        }
        extremes.observe(observation);
        if (observation instanceof WriteBatch batch) {
            batch.summary().collections().forEach(each -> written(each, batch.shard()));
        } else if (observation instanceof Gap) {
            followed.stream().forEach(FollowedDocument::writesSkipped);
        } else if (observation instanceof Answer.DocumentSize answer) {
            measured(answer);
        } else if (observation instanceof Answer.FieldSizes answer) {
            find(answer.document()).ifPresent(document -> document.fieldsMeasured(answer.fields(), host.now()));
            successions.find(answer.document().namespace()).ifPresent(inserts -> inserts.fieldsMeasured(answer));
        } else if (observation instanceof TrackedDocument saved) {
            follow(saved.id()).restore(saved, host.now());
        } else if (observation instanceof EstimatedGrowth estimated) {
            TrackedDocument past = estimated.document();
            if (past.lastBytes() >= KEPT_SHARE * limits(past.namespace()).floorBytes()) {
                follow(past.id()).precede(past, host.now());
            }
        } else if (observation instanceof RefusedWrites refused) {
            refusals.take(refused);
        } else if (observation instanceof CollectionGone gone) {
            suspects.dropped(gone.namespace());
            followed.forgetIf(document -> document.id().namespace().equals(gone.namespace()));
        }
    }

    private void written(CollectionWrites written, String shard) {
        Namespace namespace = written.namespace();
        SizeLimits limits = limits(namespace);
        for (Write write : written.carrying(limits.growingBytes())) {
            if (write.op() == Write.Op.INSERT && write.hasKey()) {
                successions.touch(namespace, Succession::new).inserted(write, shard);
            }
        }
        long now = host.now();
        double floorBytes = limits.floorBytes();
        Map<Key, FollowedDocument> own = followed.in(namespace);
        List<Write> suspected = new ArrayList<>();
        for (Write write : written.writes()) {
            if (write.op() == Write.Op.INSERT || !write.hasKey()) {
                continue;
            }
            FollowedDocument document = own.get(write.key());
            if (document != null) {
                document.written(write, shard, now);
            } else if (write.op() != Write.Op.DELETE) {
                suspected.add(write);
            }
        }
        if (Double.isFinite(floorBytes)) {
            suspects.written(namespace, suspected, floorBytes, now);
        }
    }

    private void measured(Answer.DocumentSize answer) {
        DocumentId id = answer.document();
        double share = find(id).isPresent() ? KEPT_SHARE : FOLLOWED_SHARE;
        if (answer.sizeBytes() >= share * limits(id.namespace()).floorBytes() || followed.isReported(id)) {
            follow(id).measured(answer, host.now());
        } else {
            followed.forget(id);
            suspects.measured(id, answer.sizeBytes(), host.now());
        }
    }

    /** Puts remembered sizes before a measurement that was just observed, if that was the document's first. */
    public void recall(Answer.DocumentSize answer, List<Point> earlier) {
        if (find(answer.document()).stream().allMatch(document -> document.knowsOnly(answer))) {
            follow(answer.document()).replaceSizes(earlier);
            measured(answer);
        }
    }

    /** Takes the sizes of a succession of inserts that were saved before a restart. */
    public void recallInserts(Namespace namespace, List<Point> saved) {
        successions.touch(namespace, Succession::new).recallSizes(saved);
    }

    /** The successions of inserts that are under way. */
    public Map<Namespace, Succession> successions() {
        successions.removeIf((namespace, inserts) -> inserts.isOver(streamedMillis())
                || Double.isInfinite(limits(namespace).growingBytes()));
        Map<Namespace, Succession> begun = successions.entries();
        begun.values().removeIf(inserts -> inserts.sizes().isEmpty());
        return begun;
    }

    /** Up to when the writes have been read. */
    public long streamedMillis() {
        return Math.min(host.now(), host.inventory().streams().throughMillis());
    }

    public SizeLimits limits(Namespace namespace) {
        return SizeLimits.of(host.tuning(), namespace);
    }

    public Optional<FollowedDocument> find(DocumentId id) {
        return Optional.ofNullable(followed.get(id.namespace(), id.key()));
    }

    /** A document that is new to the ledger is measured soon. */
    public FollowedDocument follow(DocumentId id) {
        suspects.forget(id);
        return followed.follow(id);
    }

    /**
     * Begins a detector's round, and returns the documents that it is to judge. They are measured when the round ends.
     *
     * @param reported the subjects of its open findings, which are followed whatever their size
     */
    public List<FollowedDocument> toJudge(String kind, Set<DocumentId> reported) {
        if (judges.isEmpty()) {
            askForSuspects();
        }
        judges.add(kind);
        followed.report(kind, reported);
        reported.forEach(this::follow);
        followed.forgetIf(document -> !followed.isReported(document.id())
                && document.isKnownToBeUnder(
                        KEPT_SHARE * limits(document.id().namespace()).floorBytes()));
        return followed.stream()
                .filter(document -> isJudgedBy(kind, document.id().namespace()))
                .toList();
    }

    /** Whether a detector has judged a collection's documents in this round. */
    public boolean isJudgedBy(String kind, Namespace namespace) {
        return judges.contains(kind) && host.tuning().enabled(kind, namespace);
    }

    private boolean isJudged(DocumentId id) {
        return judges.stream().anyMatch(kind -> isJudgedBy(kind, id.namespace()));
    }

    /** The collections with suspects that could not be asked about in this round. */
    public Set<Namespace> withWaitingSuspects() {
        return Set.copyOf(waiting);
    }

    /** The collections that have lately lost a followed document for lack of room. */
    public Set<Namespace> crowded() {
        return followed.crowded();
    }

    @Override
    public void nextRound() {
        waiting.clear();
        judges.clear();
    }

    /** This comes before the verdicts, so that the detectors know which suspects must wait. */
    private void askForSuspects() {
        askForSizes(DocumentTurns.of(suspects.due().stream()
                        .filter(id -> Double.isFinite(limits(id.namespace()).floorBytes()))))
                .forEach(id -> waiting.add(id.namespace()));
    }

    /** Sizes come last, since they could take every turn and the other probes are seldom wanted. */
    @Override
    public void endRound() {
        extremes.askForNext();
        successions.values().stream()
                .flatMap(inserts -> inserts.lackingField().stream())
                .filter(this::isJudged)
                .forEach(id -> host.askForDetail(new Probe.SizeFields(id)));
        askForFields(document -> document.wantsGrowingField(host.now()));
        askForFields(FollowedDocument::wantsLargestField);
        askForSizes(mostWanted(document -> document.isDue(host.now())));
        followed.endRound(judges);
    }

    /** Returns the documents that were not asked about. */
    private List<DocumentId> askForSizes(List<DocumentId> wanted) {
        List<DocumentId> left = new ArrayList<>();
        int sent = 0;
        for (DocumentId id : wanted) {
            if (sent < SIZES_PER_ROUND && host.ask(new Probe.SizeDocument(id))) {
                sent++;
            } else {
                left.add(id);
            }
        }
        return left;
    }

    private void askForFields(Predicate<FollowedDocument> wanted) {
        int sent = 0;
        for (DocumentId id : mostWanted(wanted)) {
            if (sent < FIELDS_PER_ROUND) {
                find(id).orElseThrow().fieldsSought(host.now());
                sent += host.askForDetail(new Probe.SizeFields(id)) ? 1 : 0;
            }
        }
    }

    private List<DocumentId> mostWanted(Predicate<FollowedDocument> wanted) {
        return DocumentTurns.of(followed.mostUrgent(wanted).filter(this::isJudged));
    }

    @Override
    public void close() {
        suspects.close();
        extremes.close();
    }

    /** The largest run of writes that any shard has lately refused at the size limit. */
    public Optional<RefusedWrites> refusals() {
        return refusals.on("", host.now());
    }

    /**
     * The refusals that may be a document's. The log names no document, so they go to one that has no room for its next
     * steps, or else to the shard's largest if that is within 1 MiB of the limit.
     */
    public Optional<RefusedWrites> refusalsOf(FollowedDocument document) {
        SizeHistory sizes = document.sizes();
        boolean nearLimit = DocumentId.LIMIT_BYTES - sizes.size() <= SizeHistory.MAX_STEP_BYTES;
        return refusals.on(document.shard(), host.now())
                .filter(run ->
                        sizes.isBrimful() || (nearLimit && sizes.size() >= followed.largestBytesOn(run.shard())));
    }

    /** What is known of a collection's largest documents and longest array. */
    public KnownExtremes extremesOf(Namespace namespace) {
        return extremes.of(namespace);
    }

    /** A collection's few largest documents, largest first, each by its latest measurement. */
    public List<KnownExtremes.Measured> largestIn(Namespace namespace) {
        return extremes.of(namespace).largestWith(followed.measuredIn(namespace));
    }
}
