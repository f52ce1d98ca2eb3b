package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Links each finding to the one that explains it, on evidence, and orders them as stories: cause first. */
final class Causes {
    private static final Comparator<Finding> URGENCY = Comparator.comparing(Finding::severity)
            .thenComparingDouble(finding -> finding.diagnosis().amount("seconds_to_limit"))
            .thenComparing(Finding::startedAt)
            .thenComparing(Finding::id);

    private Causes() {}

    static List<Finding> link(List<Finding> findings, Map<String, DetectorSpec> specs) {
        Map<String, List<Finding>> byKind =
                findings.stream().sorted(URGENCY).collect(Collectors.groupingBy(Finding::kind));
        Map<String, Finding> linked = new LinkedHashMap<>();
        findings.stream()
                .sorted(URGENCY)
                .forEach(effect -> linked.put(
                        effect.id(),
                        new Finding(
                                effect.diagnosis(),
                                effect.startedAt(),
                                null,
                                requireNonNull(specs.get(effect.kind())).causedBy().stream()
                                        .flatMap(kind -> byKind.getOrDefault(kind, List.of()).stream())
                                        .flatMap(cause -> explain(cause.diagnosis(), effect.diagnosis()).stream())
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

    private static Optional<Finding.Cause> explain(Diagnosis cause, Diagnosis effect) {
        BiFunction<Finding.Confidence, String, Optional<Finding.Cause>> because =
                (confidence, basis) -> Optional.of(new Finding.Cause(cause.id(), cause.kind(), confidence, basis));
        boolean otherShard = !cause.shard().isEmpty()
                && !effect.shard().isEmpty()
                && !cause.shard().equals(effect.shard());
        if (effect.namespace() != null) {
            Evidence key = effect.evidence().get("document_key");
            if (!effect.namespace().equals(cause.namespace())
                    || otherShard
                    || (key != null && !key.equals(cause.evidence().get("document_key")))) {
                return Optional.empty();
            }
            if (new Evidence.Text(Evidence.REDACTED).equals(key)) {
                return because.apply(Finding.Confidence.POSSIBLE, "the same collection; the keys are redacted");
            }
            return because.apply(Finding.Confidence.LIKELY, key == null ? "the same collection" : "the same document");
        }
        if (otherShard) {
            return Optional.empty();
        }
        double causeRate = cause.evidence().containsKey("oplog_bytes")
                ? cause.amount("oplog_bytes") / cause.amount("documents") * cause.amount("documents_per_second")
                : cause.amount("oplog_bytes_per_second");
        if (causeRate >= effect.amount("oplog_bytes_per_second") / 2) {
            return because.apply(Finding.Confidence.LIKELY, "it writes most of this shard's oplog");
        }
        Evidence named = effect.evidence().get("cause");
        return named != null && named.equals(cause.evidence().get("cause"))
                ? because.apply(Finding.Confidence.LIKELY, "the same shard and cause")
                : because.apply(Finding.Confidence.POSSIBLE, "only that both are happening now, on the same shard");
    }
}
