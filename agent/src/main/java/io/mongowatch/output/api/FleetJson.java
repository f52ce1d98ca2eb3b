package io.mongowatch.output.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.json.Json;
import io.mongowatch.model.Severity;
import io.mongowatch.output.CheckResult;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answers that cover every cluster. Each lists the worst first. */
public final class FleetJson {
    private FleetJson() {}

    /** One cluster at this moment. */
    public record Member(JsonReport report, Snapshot snapshot, long ageMillis) {}

    /** One cluster at the end of a check. */
    public record Checked(JsonReport report, CheckResult result) {}

    record ClustersAnswer(List<Row> clusters) {}

    record Row(
            String name,
            String url,
            boolean up,
            boolean blind,
            String role,
            @Nullable String watcher,
            double ageSeconds,
            Map<String, Long> findings) {
        static Row of(Member member) {
            Snapshot snapshot = member.snapshot();
            Map<String, Long> findings = new LinkedHashMap<>();
            Stream.of(Severity.values()).forEach(severity -> findings.put(severity.label(), snapshot.count(severity)));
            return new Row(
                    snapshot.cluster(),
                    member.report().home(),
                    snapshot.up(),
                    snapshot.isBlind(),
                    snapshot.role().label(),
                    JsonValues.text(snapshot.role().watcher()),
                    member.ageMillis() / 1000.0,
                    findings);
        }
    }

    record CheckAnswer(boolean blind, List<FindingJson> findings, List<Named> clusters) {}

    record Named(String name, @JsonUnwrapped JsonReport.CheckAnswer report) {}

    public static String clusters(List<Member> members) {
        return Json.write(new ClustersAnswer(inOrder(members).map(Row::of).toList()));
    }

    private static Stream<Member> inOrder(List<Member> members) {
        return members.stream().sorted(Comparator.comparing(Member::snapshot, Snapshot.WORST_FIRST));
    }

    public static String findings(List<Member> members) {
        return Json.write(new JsonReport.FindingsAnswer(inOrder(members)
                .flatMap(member -> member.report().firing(member.snapshot()).stream())
                .toList()));
    }

    /** It keeps the order that it is given. */
    public static String check(List<Checked> checks) {
        List<Named> each = checks.stream()
                .map(check -> new Named(
                        check.result().snapshot().cluster(), check.report().checked(check.result())))
                .toList();
        return Json.pretty(new CheckAnswer(
                each.stream().anyMatch(named -> named.report().blind()),
                each.stream()
                        .flatMap(named -> named.report().findings().stream())
                        .toList(),
                each));
    }
}
