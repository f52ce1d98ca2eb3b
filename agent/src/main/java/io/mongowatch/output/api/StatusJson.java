package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.known;
import static io.mongowatch.output.api.JsonValues.text;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.output.report.Words;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The state of the agent and the cluster as the API gives it. */
record StatusJson(
        String cluster,
        boolean up,
        boolean loginFailing,
        String role,
        @Nullable String watcher,
        @Nullable String watcherUrl,
        @Nullable String readAt,
        String updatedAt,
        double ageSeconds,
        String topology,
        @Nullable String serverVersion,
        List<CheckRow> sources,
        List<DetectorRow> detectors,
        List<CoverageRow> coverage,
        List<StreamRow> streams,
        List<ShardRow> shards,
        List<CollectionRow> busiestCollections,
        List<DocumentRow> growingDocuments,
        boolean sizesPartial,
        boolean writesPartial,
        List<String> leftOut,
        List<FindingJson> muted,
        List<EpisodeJson> resolved) {

    static StatusJson of(
            Snapshot snapshot,
            long ageMillis,
            Function<Finding, FindingJson> findings,
            Function<Finding, EpisodeJson> episodes) {
        return new StatusJson(
                snapshot.cluster(),
                snapshot.up(),
                snapshot.basis().access().loginFailing(),
                snapshot.role().label(),
                text(snapshot.role().watcher()),
                text(snapshot.role().watcherUrl()),
                text(snapshot.basis().readAt()),
                snapshot.at().toString(),
                ageMillis / 1000.0,
                snapshot.topology().kind().label(),
                text(snapshot.topology().version()),
                snapshot.sources().stream().map(CheckRow::of).toList(),
                snapshot.detectors().stream().map(DetectorRow::of).toList(),
                snapshot.coverage().stream().map(CoverageRow::of).toList(),
                snapshot.streams().stream().map(StreamRow::of).toList(),
                snapshot.shards().stream().map(ShardRow::of).toList(),
                snapshot.busiest().stream().map(CollectionRow::of).toList(),
                snapshot.documents().stream().map(DocumentRow::of).toList(),
                snapshot.basis().sizesPartial(),
                snapshot.basis().writesPartial(),
                snapshot.basis().leftOut(),
                snapshot.muted().stream().map(findings).toList(),
                snapshot.resolved().stream().map(episodes).toList());
    }

    record CheckRow(
            String name,
            String verdict,
            String state,
            @Nullable String reason,
            @Nullable UnjudgedRow unjudged) {
        static CheckRow of(CheckStatus check) {
            return new CheckRow(
                    check.name(),
                    check.label(),
                    check.state().label(),
                    text(check.reason()),
                    check.unjudged().count() == 0 ? null : UnjudgedRow.of(check.unjudged()));
        }
    }

    record DetectorRow(
            @JsonUnwrapped CheckRow check,
            String title,
            @Nullable String measure) {
        static DetectorRow of(CheckStatus check) {
            return new DetectorRow(
                    CheckRow.of(check),
                    Words.title(check.name()),
                    Words.measure(check.name()).orElse(null));
        }
    }

    record UnjudgedRow(int count, List<SubjectRow> subjects) {
        static UnjudgedRow of(CheckStatus.Unjudged unjudged) {
            return new UnjudgedRow(
                    unjudged.count(),
                    unjudged.subjects().stream()
                            .map(entry -> new SubjectRow(
                                    entry.subject(), entry.state().label(), entry.reason()))
                            .toList());
        }
    }

    record SubjectRow(String subject, String state, String reason) {}

    record CoverageRow(String activity, int done, int total) {
        static CoverageRow of(Coverage coverage) {
            return new CoverageRow(coverage.activity(), coverage.done(), coverage.total());
        }
    }

    record StreamRow(
            String name,
            @Nullable Double lagSeconds,
            @Nullable Double sampleRatio,
            boolean healthy) {
        static StreamRow of(Snapshot.StreamRow row) {
            return new StreamRow(row.name(), known(row.lagSeconds()), known(row.sampleRatio()), row.healthy());
        }
    }

    record ShardRow(
            @Nullable String name,
            @Nullable Double writeShare,
            @Nullable Double writesPerSecond,
            @Nullable Double sizeBytes,
            @Nullable Double lagSeconds,
            @Nullable Double historyStoreBytes,
            @Nullable Double oplogWindowSeconds,
            @Nullable String trouble) {
        static ShardRow of(Snapshot.ShardRow row) {
            return new ShardRow(
                    text(row.name()),
                    known(row.writeShare()),
                    known(row.writesPerSecond()),
                    known(row.sizeBytes()),
                    known(row.lagSeconds()),
                    known(row.historyStoreBytes()),
                    known(row.oplogWindowSeconds()),
                    text(row.trouble()));
        }
    }

    record CollectionRow(
            String namespace,
            @Nullable Double writesPerSecond,
            @Nullable Double sizeBytes) {
        static CollectionRow of(Snapshot.CollectionRow row) {
            return new CollectionRow(row.namespace().toString(), known(row.writesPerSecond()), known(row.sizeBytes()));
        }
    }

    record DocumentRow(
            String namespace,
            @Nullable String key,
            @Nullable String field,
            @Nullable Double sizeBytes,
            @Nullable Double growthBytesPerSecond) {
        static DocumentRow of(Snapshot.DocumentRow row) {
            return new DocumentRow(
                    row.namespace().toString(),
                    text(row.key()),
                    text(row.field()),
                    known(row.sizeBytes()),
                    known(row.growthBytesPerSecond()));
        }
    }
}
