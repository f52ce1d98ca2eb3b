package io.mongowatch.output.report;

import static java.util.stream.Collectors.groupingBy;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.output.EvidenceWords;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A finding, and the others of its kind, severity and cause if there are so many that they would bury the rest. */
public record AlikeFindings(Finding worst, List<Finding> others) {
    private static final int MANY = 4;

    /** Takes findings in their rank. A group stands where its worst does, and a cause is never in one. */
    public static List<AlikeFindings> of(List<Finding> ranked) {
        Set<String> causes = ranked.stream()
                .flatMap(finding -> Stream.ofNullable(finding.cause()))
                .map(Finding.Cause::id)
                .collect(Collectors.toSet());
        Map<List<Object>, List<Finding>> groups = ranked.stream()
                .filter(finding -> !causes.contains(finding.id()))
                .collect(groupingBy(AlikeFindings::likeness));
        return ranked.stream()
                .flatMap(finding -> {
                    List<Finding> group = groups.getOrDefault(likeness(finding), List.of());
                    if (group.size() < MANY || causes.contains(finding.id())) {
                        return Stream.of(new AlikeFindings(finding, List.of()));
                    }
                    return group.get(0).id().equals(finding.id())
                            ? Stream.of(new AlikeFindings(finding, group.subList(1, group.size())))
                            : Stream.empty();
                })
                .toList();
    }

    private static List<Object> likeness(Finding finding) {
        String cause =
                Optional.ofNullable(finding.cause()).map(Finding.Cause::id).orElse("");
        return List.of(finding.kind(), finding.severity(), cause);
    }

    /**
     * One of the others in a line: what was found, the keys and queries that tell it apart, and any remedy of its own.
     */
    public String line(Finding other) {
        Diagnosis diagnosis = other.diagnosis();
        String subject = EvidenceWords.of(diagnosis).stream()
                .filter(row -> diagnosis.evidence().get(row.name()) instanceof Evidence.KeyJson
                        || diagnosis.evidence().get(row.name()) instanceof Evidence.Query)
                .map(row -> " " + row.label() + ": " + row.text() + ".")
                .collect(Collectors.joining());
        boolean sameRemedy = diagnosis.remedy().equals(worst.diagnosis().remedy());
        return other.summary() + subject + (sameRemedy ? "" : " " + diagnosis.remedy());
    }
}
