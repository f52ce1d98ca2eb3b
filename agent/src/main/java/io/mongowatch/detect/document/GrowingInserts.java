package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.document.FollowedDocument;
import io.mongowatch.ledger.document.SizeHistory;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds collections whose inserted documents keep getting larger, as when each step stores a new copy of a
 * conversation. Sizes that merely vary set a new record too, but ever more rarely: the nth with a chance of one in n.
 * So it takes seven records in the later half of the large inserts, or from the very first. Chance does that about once
 * in five thousand.
 */
final class GrowingInserts {
    private static final String MEMO = "inserts";
    private static final int RECORDS = 7;

    /** One huge document must not hide the growth beneath it for good. */
    private static final long RECORD_LASTS_MILLIS = Duration.ofHours(6).toMillis();

    /** Nothing shrinks to end the finding of a succession that has hit the limit. */
    private static final long FULL_LISTED_MILLIS = Duration.ofHours(1).toMillis();

    private final SubjectMap<Namespace, Succession> successions;
    private boolean restored;

    private record Largest(long insert, Point size) {}

    private static final class Succession {
        final Deque<Largest> records = new ArrayDeque<>();
        /** The records from the time that chance was ruled out. */
        final SizeHistory sizes = new SizeHistory();

        long inserts;

        @Nullable
        DocumentId latest;

        String shard = "";
        /** Null until the probe for it has answered. */
        @Nullable
        String field;

        Point largest() {
            return sizes.curve
                    .last()
                    .orElseGet(() -> records.isEmpty()
                            ? new Point(0, 0)
                            : records.getLast().size());
        }
    }

    GrowingInserts(SubjectMaps memory) {
        successions = memory.cache(succession -> FollowedDocument.SIZE_BYTES + Key.MAX_BYTES);
    }

    /** Takes an insert that is past the floor. */
    void inserted(Write write, String shard, Assessment assessment) {
        restoreOnce(assessment);
        Succession seen = successions.touch(write.namespace(), Succession::new);
        seen.inserts++;
        Point largest = seen.largest();
        if (write.bytes() <= largest.value()) {
            return;
        }
        Point size = new Point(Math.max(write.atMillis(), largest.atMillis() + 1), write.bytes());
        seen.latest = new DocumentId(write.namespace(), write.key());
        seen.shard = shard;

        seen.records.add(new Largest(seen.inserts, size));
        if (seen.records.size() > RECORDS) {
            seen.records.remove();
        }
        if (!seen.sizes.isEmpty()) {
            seen.sizes.add(size.atMillis(), size.value());
        } else if (isBeyondChance(seen)) {
            seen.records.forEach(
                    each -> seen.sizes.add(each.size().atMillis(), each.size().value()));
        }
        if (!seen.sizes.isEmpty()) {
            assessment.memos().put(new Memo.Name(write.namespace(), MEMO), seen.sizes.points());
        }
    }

    private static boolean isBeyondChance(Succession seen) {
        return seen.records.size() == RECORDS
                && (seen.inserts == RECORDS || seen.records.getFirst().insert() * 2 > seen.inserts);
    }

    private void restoreOnce(Assessment assessment) {
        if (restored) {
            return;
        }
        restored = true;
        assessment.memos().entries().forEach((name, points) -> {
            Namespace namespace = name.namespace();
            if (namespace != null && name.text().equals(MEMO)) {
                SizeHistory sizes = successions.touch(namespace, Succession::new).sizes;
                points.forEach(point -> sizes.add(point.atMillis(), point.value()));
            }
        });
    }

    void fieldsMeasured(Answer.FieldSizes answer) {
        successions
                .find(answer.document().namespace())
                .filter(seen -> answer.document().equals(seen.latest))
                .ifPresent(seen -> seen.field = answer.largestField());
    }

    /** The verdicts on the collections that are not clear. */
    Map<Namespace, Verdict> judge(
            Function<Namespace, FindingId> ids, Function<GrowingDocument, Verdict> report, Assessment assessment) {
        restoreOnce(assessment);
        long known = Math.min(assessment.now(), assessment.streams().throughMillis());
        Map<Namespace, Verdict> found = new HashMap<>();
        successions.entries().forEach((namespace, seen) -> {
            long idleMillis = known - seen.largest().atMillis();
            boolean over = seen.sizes.isEmpty()
                    ? idleMillis > RECORD_LASTS_MILLIS
                    : seen.sizes.isAtRest(known) && idleMillis > FULL_LISTED_MILLIS;
            if (over || !assessment.covers(namespace)) {
                successions.remove(namespace);
                assessment.memos().remove(new Memo.Name(namespace, MEMO));
            } else if (!seen.sizes.isEmpty()) {
                Optional<Diagnosis> open = assessment.findings().lastSaid(ids.apply(namespace));
                open.ifPresent(diagnosis -> recall(seen, namespace, diagnosis));
                DocumentId latest = seen.latest;
                if (latest != null) {
                    growth(seen, latest, known, open, assessment)
                            .ifPresent(growth -> found.put(namespace, report.apply(growth)));
                } else if (open.isPresent() && !seen.sizes.isAtRest(known)) {
                    found.put(namespace, Verdict.warming("the key of its largest insert was not saved"));
                }
            }
        });
        return found;
    }

    /** After a restart, the finding knows what the sizes do not. */
    private static void recall(Succession seen, Namespace namespace, Diagnosis open) {
        if (seen.latest == null) {
            seen.latest = open.get(DOCUMENT_KEY)
                    .map(key -> new DocumentId(namespace, key))
                    .orElse(null);
            seen.shard = open.shard();
            seen.field = open.get(FIELD).orElse(null);
        }
    }

    private static Optional<GrowingDocument> growth(
            Succession seen, DocumentId latest, long known, Optional<Diagnosis> open, Assessment assessment) {
        if (seen.field == null) {
            assessment.askForDetail(new Probe.SizeFields(latest));
        }
        GrowingDocument.Standing standing = open.map(diagnosis -> diagnosis.severity() == Severity.CRITICAL
                        ? GrowingDocument.Standing.CRITICAL
                        : GrowingDocument.Standing.REPORTED)
                .orElse(GrowingDocument.Standing.UNREPORTED);
        return GrowingDocument.of(
                latest, seen.shard, requireNonNullElse(seen.field, ""), seen.sizes, known, standing, assessment);
    }
}
