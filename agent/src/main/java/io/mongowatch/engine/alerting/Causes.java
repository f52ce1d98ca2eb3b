package io.mongowatch.engine.alerting;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.BLAMED_COLLECTION;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.MAIN_WRITER;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_BYTES;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_RATE;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static io.mongowatch.finding.EvidenceKeys.TOP_WRITERS;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Harm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Links each finding to the one that explains it, on evidence, and orders them as stories: cause first. */
final class Causes {
    private static final Duration PROMPTLY = Duration.ofMinutes(10);

    private Causes() {}

    static List<Finding> link(List<Finding> findings, Map<String, DetectorSpec> specs) {
        Comparator<Finding> urgency = Harm.order(specs);
        Map<String, List<Finding>> byKind =
                findings.stream().sorted(urgency).collect(Collectors.groupingBy(Finding::kind));
        Map<String, Finding> linked = new LinkedHashMap<>();
        findings.stream()
                .sorted(urgency)
                .forEach(effect -> linked.put(
                        effect.id(),
                        effect.withCause(requireNonNull(specs.get(effect.kind())).causedBy().stream()
                                .flatMap(kind -> byKind.getOrDefault(kind, List.of()).stream())
                                .flatMap(cause -> explain(cause, effect).stream()
                                        .map(link ->
                                                link.inEpisode(cause.episode().id())))
                                .min(Comparator.comparing(Finding.Cause::confidence))
                                .orElse(null))));
        // A story ranks by its most urgent finding.
        Set<Finding> ordered = new LinkedHashSet<>();
        linked.values().forEach(finding -> tell(root(finding, linked), linked.values(), ordered));
        return List.copyOf(ordered);
    }

    private static Finding root(Finding finding, Map<String, Finding> all) {
        return finding.cause() == null
                ? finding
                : root(requireNonNull(all.get(finding.cause().id())), all);
    }

    private static void tell(Finding cause, Collection<Finding> all, Set<Finding> ordered) {
        if (ordered.add(cause)) {
            all.stream()
                    .filter(effect ->
                            effect.cause() != null && effect.cause().id().equals(cause.id()))
                    .forEach(effect -> tell(effect, all, ordered));
        }
    }

    private static Optional<Finding.Cause> explain(Finding earlier, Finding later) {
        Diagnosis cause = earlier.diagnosis();
        Diagnosis effect = later.diagnosis();
        if (!cause.shard().isEmpty()
                && !effect.shard().isEmpty()
                && !cause.shard().equals(effect.shard())) {
            return Optional.empty();
        }
        if (effect.kind().equals("slowdown")) {
            return explainSlowdown(cause, effect);
        }
        return effect.namespace() != null
                ? explainInCollection(cause, effect)
                : Optional.of(explainOnShard(cause, effect, Duration.between(earlier.startedAt(), later.startedAt())));
    }

    /** A slowdown has found its own cause, so only a finding about that very thing explains it. */
    private static Optional<Finding.Cause> explainSlowdown(Diagnosis cause, Diagnosis effect) {
        boolean sameApplication = !cause.has(APP_NAME) || cause.get(APP_NAME).equals(effect.get(APP_NAME));
        boolean same = switch (cause.kind()) {
            case "replication_lag" -> effect.get(CAUSE).equals(Optional.of("lagging_member"));
            case "blocked_operations" -> effect.get(CAUSE).equals(Optional.of("blocker")) && sameApplication;
            default ->
                effect.get(BLAMED_COLLECTION).equals(Optional.of(String.valueOf(cause.namespace()))) && sameApplication;
        };
        return Optional.of(link(cause, Finding.Confidence.LIKELY, "it is about the same culprit"))
                .filter(link -> same);
    }

    private static Optional<Finding.Cause> explainInCollection(Diagnosis cause, Diagnosis effect) {
        if (!Objects.equals(effect.namespace(), cause.namespace())) {
            return Optional.empty();
        }
        if (cause.kind().equals("plan_regression") && !cause.get(QUERY_SHAPE).equals(effect.get(QUERY_SHAPE))) {
            return Optional.empty();
        }
        if (!effect.has(DOCUMENT_KEY)) {
            return Optional.of(link(cause, Finding.Confidence.LIKELY, "the same collection"));
        }
        if (!cause.has(DOCUMENT_KEY) || !effect.get(DOCUMENT_KEY).equals(cause.get(DOCUMENT_KEY))) {
            return Optional.empty();
        }
        return Optional.of(
                effect.get(DOCUMENT_KEY).isPresent()
                        ? link(cause, Finding.Confidence.LIKELY, "the same document")
                        : link(cause, Finding.Confidence.POSSIBLE, "the same collection; the keys are redacted"));
    }

    private static Finding.Cause explainOnShard(Diagnosis cause, Diagnosis effect, Duration delay) {
        boolean mainWriter = effect.get(MAIN_WRITER).equals(Optional.of(String.valueOf(cause.namespace())));
        if ((mainWriter || !effect.has(TOP_WRITERS))
                && oplogRate(cause)
                        .flatMap(written -> effect.get(OPLOG_RATE).filter(all -> written >= all / 2))
                        .isPresent()) {
            return link(cause, Finding.Confidence.LIKELY, "it writes most of this shard's oplog");
        }
        if (mainWriter && !effect.has(OPLOG_RATE) && !delay.isNegative() && delay.compareTo(PROMPTLY) <= 0) {
            return link(
                    cause, Finding.Confidence.LIKELY, "it writes most of this shard's oplog, and began just before");
        }
        return effect.has(CAUSE) && effect.get(CAUSE).equals(cause.get(CAUSE))
                ? link(cause, Finding.Confidence.LIKELY, "the same shard and cause")
                : link(cause, Finding.Confidence.POSSIBLE, "only that both are happening now, on the same shard");
    }

    /** A storm gives its total and its pace, and others give the rate itself. */
    private static Optional<Double> oplogRate(Diagnosis cause) {
        return cause.get(OPLOG_RATE)
                .or(() -> cause.get(OPLOG_BYTES)
                        .flatMap(bytes -> cause.get(DOCUMENT_COUNT).map(documents -> bytes / documents))
                        .flatMap(each -> cause.get(DOCUMENT_RATE).map(rate -> each * rate)));
    }

    private static Finding.Cause link(Diagnosis cause, Finding.Confidence confidence, String basis) {
        return new Finding.Cause(cause.id(), cause.kind(), confidence, basis);
    }
}
