package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.KIB;
import static java.time.Duration.ofSeconds;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMaps;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ledger of large documents that {@link DocumentGrowth} and {@link LargeDocument} both judge, so that no document
 * falls between them. It keeps each size with its age, and asks for the next. Collections take turns at its probes, and
 * the one with the most documents makes room.
 */
final class DocumentSizes {
    /** What each of the two detectors passes on to {@link #observe}. */
    static final List<Class<? extends Observation>> INPUTS = List.of(
            WriteBatch.class,
            Gap.class,
            Answer.DocumentSize.class,
            Answer.FieldSizes.class,
            TrackedDocument.class,
            EstimatedGrowth.class,
            RefusedWrites.class,
            CollectionGone.class);

    private static final long MAX_BYTES = 3328L * KIB;
    private static final int SIZES_PER_ROUND = 4;
    private static final int FIELDS_PER_ROUND = 2;
    /** A round takes a second, or a few on a starved machine. */
    private static final long ROUND_MILLIS = 10_000;

    private static final long CROWDED_MILLIS = 600_000;

    private final SubjectMaps memory;
    private final GrowthSuspects suspects;
    final Refusals refusals;

    private final Map<DocumentId, FollowedDocument> followed = new LinkedHashMap<>();
    /** The subjects of each detector's open findings. */
    private final Map<String, Set<DocumentId>> reported = new HashMap<>();
    /** When each collection last lost a document that mattered. */
    private final Map<Subject, Long> crowdedMillis = new BoundedMap<>(200);

    private long bytes;
    private long growthRoundMillis;
    private @Nullable Observation latest;

    private DocumentSizes(SubjectMaps memory) {
        this.memory = memory;
        suspects = new GrowthSuspects(memory);
        refusals = new Refusals(memory);
    }

    static DocumentSizes of(Assessment assessment) {
        return assessment.ledger(DocumentSizes.class, () -> new DocumentSizes(assessment.newMemory()));
    }

    /** Either detector may be off, so both pass on all that they see. An observation counts once. */
    @SuppressWarnings("ReferenceEquality")
    static void observe(Observation observation, Assessment assessment) {
        DocumentSizes ledger = of(assessment);
        if (observation != ledger.latest) {
            ledger.latest = observation;
            ledger.take(observation, assessment);
        }
    }

    private void take(Observation observation, Assessment assessment) {
        memory.observe(observation);
        if (observation instanceof WriteBatch batch) {
            written(batch, assessment);
        } else if (observation instanceof Gap) {
            followed.values().forEach(FollowedDocument::doubt);
        } else if (observation instanceof Answer.DocumentSize answer) {
            measured(answer, assessment);
        } else if (observation instanceof Answer.FieldSizes answer) {
            find(answer.document()).ifPresent(document -> document.fieldsMeasured(answer.fields(), assessment.now()));
        } else if (observation instanceof TrackedDocument saved) {
            follow(saved.id(), assessment).restore(saved, assessment.now());
        } else if (observation instanceof EstimatedGrowth estimated) {
            TrackedDocument past = estimated.document();
            if (past.lastBytes() >= floor(past.namespace(), assessment) / 4) {
                follow(past.id(), assessment).precede(past, assessment.now());
            }
        } else if (observation instanceof RefusedWrites refused) {
            refusals.take(refused);
        } else if (observation instanceof CollectionGone gone) {
            suspects.dropped(gone.namespace());
            forgetIf(id -> id.namespace().equals(gone.namespace()));
        }
    }

    /** The least size that either detector cares about; infinite where both are off. */
    private static double floor(Namespace namespace, Assessment assessment) {
        return Math.min(
                limit(DocumentGrowth.KIND, DocumentGrowth.FLOOR, namespace, assessment.tuning()),
                limit(LargeDocument.KIND, SweepPass.LARGE, namespace, assessment.tuning()));
    }

    /** Whether a size is critical for {@link LargeDocument}. */
    static boolean isCriticalSize(Namespace namespace, double sizeBytes, Assessment assessment) {
        return sizeBytes >= limit(LargeDocument.KIND, LargeDocument.FULL, namespace, assessment.tuning());
    }

    private static double limit(String kind, Threshold threshold, Namespace namespace, Tuning tuning) {
        return tuning.enabled(kind, namespace)
                ? tuning.threshold(kind, threshold, namespace)
                : Double.POSITIVE_INFINITY;
    }

    private void written(WriteBatch batch, Assessment assessment) {
        Namespace run = null;
        double floor = 0;
        for (Write write : batch.events()) {
            if (write.op() == Write.Op.INSERT || !write.hasKey()) {
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                floor = floor(run, assessment);
            }
            FollowedDocument document =
                    followed.isEmpty() ? null : followed.get(new DocumentId(write.namespace(), write.key()));
            if (document != null) {
                document.written(write, batch.shard(), assessment.now());
            } else if (Double.isFinite(floor) && write.op() != Write.Op.DELETE) {
                suspects.written(write, floor, assessment.now());
            }
        }
    }

    private void measured(Answer.DocumentSize answer, Assessment assessment) {
        DocumentId id = answer.document();
        // A followed document is kept far below the floor, so that a queue is remembered between its fillings.
        double least = floor(id.namespace(), assessment) * (followed.containsKey(id) ? 0.25 : 0.9);
        if (answer.sizeBytes() >= least || isReported(id)) {
            follow(id, assessment).measured(answer, assessment.now());
        } else {
            forget(id);
            suspects.measured(id, answer.sizeBytes(), assessment.now());
        }
    }

    Optional<FollowedDocument> find(DocumentId id) {
        return Optional.ofNullable(followed.get(id));
    }

    /** A document that is new to the ledger is measured soon. */
    FollowedDocument follow(DocumentId id, Assessment assessment) {
        suspects.forget(id);
        if (!followed.containsKey(id)) {
            bytes += weight(id);
            while (bytes > MAX_BYTES) {
                makeRoom(assessment);
            }
        }
        return followed.computeIfAbsent(id, unused -> new FollowedDocument());
    }

    /** An idle document that is not large costs nothing to forget, since a write to it makes it a suspect again. */
    private void makeRoom(Assessment assessment) {
        Function<DocumentId, FollowedDocument> document = id -> find(id).orElseThrow();
        Predicate<DocumentId> large = id -> document.apply(id).sizes.size()
                >= limit(LargeDocument.KIND, SweepPass.LARGE, id.namespace(), assessment.tuning());
        forget(followed.keySet().stream()
                .filter(id -> document.apply(id).isIdle(assessment.now()) && !large.test(id) && !isReported(id))
                .findFirst()
                .orElseGet(() -> {
                    List<DocumentId> fullest = Collections.max(
                            followed.keySet().stream()
                                    .collect(groupingBy(DocumentId::namespace))
                                    .values(),
                            comparing(List::size));
                    crowdedMillis.put(fullest.get(0).namespace(), assessment.now());
                    return Collections.min(
                            fullest,
                            comparing(this::isReported)
                                    .thenComparing(id -> document.apply(id).reportedGrowth != null)
                                    .thenComparing(large::test)
                                    .thenComparing(
                                            id -> document.apply(id).sizes.rises() > 0)
                                    .thenComparing(
                                            id -> document.apply(id).sizes.size()));
                }));
    }

    private boolean isReported(DocumentId id) {
        return reported.values().stream().anyMatch(subjects -> subjects.contains(id));
    }

    private void forgetIf(Predicate<DocumentId> unwanted) {
        followed.keySet().stream().filter(unwanted).toList().forEach(this::forget);
    }

    private void forget(DocumentId id) {
        bytes -= followed.remove(id) == null ? 0 : weight(id);
    }

    private static int weight(DocumentId id) {
        return 64 + id.sizeBytes() + FollowedDocument.SIZE_BYTES;
    }

    /** Begins a detector's round, and returns the documents that it is to judge. */
    Map<DocumentId, FollowedDocument> toJudge(String kind, Assessment assessment) {
        Set<DocumentId> subjects = new HashSet<>();
        reported.put(kind, subjects);
        growthRoundMillis = kind.equals(DocumentGrowth.KIND) ? assessment.now() : growthRoundMillis;
        for (OpenFinding open : assessment.openFindings()) {
            if (open.subject() instanceof DocumentId id) {
                subjects.add(id);
                FollowedDocument document = follow(id, assessment);
                // After a restart its finding knows whether it is a map, before any probe does.
                if (document.sizes.isEmpty()) {
                    open.diagnosis().get(EvidenceKeys.FIELD).ifPresent(document.field::recall);
                }
            }
        }
        forgetIf(id ->
                find(id).orElseThrow().isKnownToBeUnder(floor(id.namespace(), assessment) / 4) && !isReported(id));
        memory.takeEvicted().forEach(subject -> crowdedMillis.put(subject, assessment.now()));
        crowdedMillis.values().removeIf(millis -> assessment.now() - millis > CROWDED_MILLIS);
        crowdedMillis.keySet().stream()
                .filter(subject -> assessment.tuning().enabled(kind, subject.namespace()))
                .forEach(subject ->
                        assessment.missed(subject, "more large documents than can be followed", ofSeconds(1)));
        Map<DocumentId, FollowedDocument> covered = new LinkedHashMap<>(followed);
        covered.keySet().removeIf(id -> !assessment.covers(id.namespace()));
        return covered;
    }

    /** Whether {@link DocumentGrowth} has judged and measured a collection's documents in this round. */
    boolean isJudgedForGrowth(Namespace namespace, Assessment assessment) {
        return assessment.now() - growthRoundMillis < ROUND_MILLIS
                && assessment.tuning().enabled(DocumentGrowth.KIND, namespace);
    }

    /** Asks for the sizes that are due in some collections. Returns those in which suspects still wait their turn. */
    Set<Namespace> measure(Predicate<Namespace> chosen, Assessment assessment) {
        long now = assessment.now();
        Set<Namespace> waiting = new HashSet<>();
        int sent = 0;
        for (DocumentId id : inTurn(suspects.due().stream().filter(id -> chosen.test(id.namespace())))) {
            if (sent < SIZES_PER_ROUND && assessment.ask(new Probe.SizeDocument(id))) {
                sent++;
            } else {
                waiting.add(id.namespace());
            }
        }
        sent = 0;
        for (DocumentId id : mostWanted(chosen, document -> document.isDue(now), now)) {
            if (sent < SIZES_PER_ROUND && assessment.ask(new Probe.SizeDocument(id))) {
                sent++;
            }
        }
        return waiting;
    }

    /** Asks which fields hold the bulk of some documents. */
    void measureFields(Predicate<FollowedDocument> wanted, Assessment assessment) {
        int sent = 0;
        for (DocumentId id : mostWanted(assessment::covers, wanted, assessment.now())) {
            if (sent < FIELDS_PER_ROUND) {
                find(id).orElseThrow().fieldsSought(assessment.now());
                sent += assessment.askForDetail(new Probe.SizeFields(id)) ? 1 : 0;
            }
        }
    }

    private List<DocumentId> mostWanted(Predicate<Namespace> chosen, Predicate<FollowedDocument> wanted, long now) {
        return inTurn(followed.entrySet().stream()
                .filter(entry -> wanted.test(entry.getValue())
                        && chosen.test(entry.getKey().namespace()))
                .sorted(comparing(entry -> -entry.getValue().claim(now)))
                .map(Map.Entry::getKey));
    }

    /** The first of every collection, then the second of each, and so on. */
    static List<DocumentId> inTurn(Stream<DocumentId> ordered) {
        List<DocumentId> all = ordered.toList();
        Map<Namespace, Integer> counts = new HashMap<>();
        Map<DocumentId, Integer> turns = new HashMap<>();
        all.forEach(id -> turns.put(id, counts.merge(id.namespace(), 1, Integer::sum)));
        return all.stream().sorted(comparing(id -> turns.getOrDefault(id, 0))).toList();
    }

    /**
     * The refusals that may be a document's, if it has little room. The log names no document, so they go to one that
     * is brimful, or else to the fullest.
     */
    Optional<RefusedWrites> refusalsOf(FollowedDocument document, long now) {
        double room = DocumentId.LIMIT_BYTES - document.sizes.size();
        return refusals.on(document.shard(), now)
                .filter(run -> document.sizes.isBrimful()
                        || (room <= SizeHistory.MAX_STEP_BYTES
                                && followed.values().stream()
                                        .filter(other -> other.shard().isEmpty()
                                                || other.shard().equals(run.shard()))
                                        .allMatch(other -> other.sizes.size() <= document.sizes.size())));
    }
}
