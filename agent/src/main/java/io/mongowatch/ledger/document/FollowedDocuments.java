package io.mongowatch.ledger.document;

import static java.util.Comparator.comparing;

import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.SizeLimits;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The followed documents, within their share of the memory. The collection with the most of them makes room. */
final class FollowedDocuments {
    private static final long CROWDED_MILLIS = 600_000;

    private final LedgerHost host;
    private final Map<Namespace, Map<Key, FollowedDocument>> byCollection = new LinkedHashMap<>();

    /** The subjects of each detector's open findings. */
    private final Map<String, Set<DocumentId>> reported = new HashMap<>();

    /** When each collection last lost a document that mattered. */
    private final Map<Namespace, Long> crowdedMillis = new BoundedMap<>(200);

    private long bytes;

    FollowedDocuments(LedgerHost host) {
        this.host = host;
    }

    @Nullable
    FollowedDocument get(Namespace namespace, Key key) {
        return in(namespace).get(key);
    }

    Map<Key, FollowedDocument> in(Namespace namespace) {
        return byCollection.getOrDefault(namespace, Collections.emptyMap());
    }

    Stream<FollowedDocument> stream() {
        return byCollection.values().stream().flatMap(documents -> documents.values().stream());
    }

    FollowedDocument follow(DocumentId id) {
        FollowedDocument document = get(id.namespace(), id.key());
        if (document == null) {
            bytes += weight(id);
            while (bytes > host.inventory().memory().bytes(MemoryBudget.Share.DOCUMENTS) && !byCollection.isEmpty()) {
                forget(stream()
                        .filter(this::isDispensable)
                        .findFirst()
                        .orElseGet(this::crowdOut)
                        .id());
            }
            document = new FollowedDocument(id);
            byCollection
                    .computeIfAbsent(id.namespace(), unused -> new LinkedHashMap<>())
                    .put(id.key(), document);
        }
        return document;
    }

    /** An idle document that is not large costs nothing to forget, since a write to it makes it a suspect again. */
    private boolean isDispensable(FollowedDocument document) {
        return document.isIdle(host.now()) && !isLarge(document) && !isReported(document.id());
    }

    /** Picks the document that matters least in the collection that has the most, and notes the loss. */
    private FollowedDocument crowdOut() {
        FollowedDocument least = Collections.min(
                Collections.max(byCollection.values(), comparing(Map::size)).values(),
                comparing((FollowedDocument document) -> isReported(document.id()))
                        .thenComparing(document -> document.growthReport() != FollowedDocument.Report.NONE)
                        .thenComparing(this::isLarge)
                        .thenComparing(document -> document.sizes().rises() > 0)
                        .thenComparing(document -> document.sizes().size()));
        crowdedMillis.put(least.id().namespace(), host.now());
        host.inventory().memory().noteDropped(MemoryBudget.Share.DOCUMENTS);
        return least;
    }

    private boolean isLarge(FollowedDocument document) {
        return document.sizes().size()
                >= SizeLimits.of(host.tuning(), document.id().namespace()).largeBytes();
    }

    void forgetIf(Predicate<FollowedDocument> unwanted) {
        stream().filter(unwanted).toList().forEach(document -> forget(document.id()));
    }

    void forget(DocumentId id) {
        byCollection.computeIfPresent(id.namespace(), (unused, documents) -> {
            bytes -= documents.remove(id.key()) == null ? 0 : weight(id);
            return documents.isEmpty() ? null : documents;
        });
    }

    private static int weight(DocumentId id) {
        return 64 + id.sizeBytes() + FollowedDocument.SIZE_BYTES;
    }

    void report(String kind, Set<DocumentId> subjects) {
        reported.put(kind, subjects);
    }

    boolean isReported(DocumentId id) {
        return reported.values().stream().anyMatch(subjects -> subjects.contains(id));
    }

    /** A detector that has stopped judging keeps no document here. */
    void endRound(Set<String> judges) {
        reported.keySet().retainAll(judges);
        stream().forEach(FollowedDocument::endRound);
        crowdedMillis.values().removeIf(millis -> host.now() - millis > CROWDED_MILLIS);
    }

    Set<Namespace> crowded() {
        return Set.copyOf(crowdedMillis.keySet());
    }

    Stream<DocumentId> mostUrgent(Predicate<FollowedDocument> wanted) {
        long now = host.now();
        return stream()
                .filter(wanted)
                .sorted(comparing(document -> -document.urgency(now)))
                .map(FollowedDocument::id);
    }

    /** A document whose shard is not known may be on any. */
    double largestBytesOn(String shard) {
        return stream()
                .filter(document ->
                        document.shard().isEmpty() || document.shard().equals(shard))
                .mapToDouble(document -> document.sizes().size())
                .max()
                .orElse(0);
    }

    /** The last measurement of each of a collection's documents, under its {@code _id} alone. */
    List<KnownExtremes.Measured> measuredIn(Namespace namespace) {
        return in(namespace).values().stream()
                .filter(document -> !document.pointsToSave().isEmpty())
                .map(document -> new KnownExtremes.Measured(
                        document.id().key().project(List.of("_id")),
                        document.sizes().size(),
                        document.sizes().lastMillis()))
                .toList();
    }
}
