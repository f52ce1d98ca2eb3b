package io.mongowatch.history;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.KEY_VALUE;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.RATIO;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.alerting.Acceptance;
import io.mongowatch.engine.alerting.Gravity;
import io.mongowatch.engine.alerting.Habit;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Key;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.parse.BsonKey;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/** A state and records that use every stored field. */
final class Samples {
    static final long NOW = 1_800_000_000_000L;
    static final Namespace ORDERS = new Namespace("shop", "a.b");
    static final Key KEY = BsonKey.parse("{_id: {$numberLong: '7'}}");
    static final Bookmarks BOOKMARKS =
            new Bookmarks(Map.of("s1", new ResumePoint(7_500_000_000_000_000_001L, 3)), Map.of(ORDERS, KEY));
    static final TrackedDocument DOCUMENT = new TrackedDocument(ORDERS, KEY, "s1", "a.b", List.of(new Point(1, 2)), 0);

    private Samples() {}

    static Diagnosis.Builder diagnosis(Key key) {
        return Diagnosis.of(new FindingId("document_growth", List.of(ORDERS, key)), CRITICAL)
                .in(ORDERS)
                .on("s1")
                .summary("Grows.")
                .culprit("a")
                .remedy("Split it.")
                .headline(SIZE_BYTES, 5)
                .with(EvidenceKey.table("by", RATIO), Map.of("s1", 1.0))
                .with(EvidenceKey.flag("running"), true)
                .with(FIELDS, List.of("a.b"))
                .with(KEY_VALUE, key)
                .with(FIELD, "a.b")
                .with(CAUSE, "x");
    }

    static Finding finding(Key key, long startedMillis, Chart chart) {
        Instant start = Instant.ofEpochMilli(startedMillis);
        Diagnosis diagnosis = diagnosis(key)
                .chart(chart)
                .alerts(AlertRule.AT_ONCE)
                .paused(true)
                .endsAs(Outcome.FINISHED)
                .confirmedBy(Confirm.on(ORDERS).filter(key));
        Episode.Peak peak = new Episode.Peak(CRITICAL, OptionalDouble.of(5), start.plusSeconds(1));
        return new Finding(
                diagnosis,
                Episode.begin(diagnosis.id(), start, peak, 3).quiet(peak),
                new Alerting(
                        true, "why", start.plusSeconds(2), null, true, "a rule", "Larger.", Map.of("team", "shop")),
                new Finding.Cause("0dff4399", "other", Finding.Confidence.LIKELY, "the same document"));
    }

    static Finding ended(Key key, long startedMillis, Chart chart) {
        return finding(key, startedMillis, chart).ended(Outcome.FINISHED, Instant.ofEpochMilli(startedMillis + 60_000));
    }

    static Chart series() {
        return new Chart.Series(
                "Size", BYTES, List.of(new Point(NOW, 1.5)), OptionalDouble.of(16), OptionalDouble.of(0.5));
    }

    static Records records() {
        return new Records(
                List.of(
                        ended(KEY, NOW - 200_000, new Chart.Bars("Share", RATIO, Map.of("s1", 1.0), 0.5)),
                        ended(KEY, NOW - 400_000, new Chart.Phases("Steps", List.of("a", "b"), "a", 0.5))),
                List.of(
                        new ClusterEvent(
                                NOW - 1000,
                                OptionalLong.empty(),
                                ClusterEvent.Kind.INDEX_DROPPED,
                                ORDERS,
                                "s1",
                                "It's gone."),
                        new ClusterEvent(
                                NOW - 9000, OptionalLong.of(NOW - 5000), ClusterEvent.Kind.GAP, null, "", "Away.")),
                List.of(new CollectionHour(NOW, ORDERS, NOW + 5, 1, 2, 3, 4)));
    }

    static SavedState state() {
        return new SavedState(
                BOOKMARKS,
                new EngineCheckpoint(
                        List.of(finding(KEY, NOW, series())),
                        records().ended(),
                        List.of(DOCUMENT),
                        List.of(
                                new Memo("k", new Memo.Name(ORDERS, "sizes"), List.of(new Point(NOW, 0.25))),
                                new Memo("k", new Memo.Name(null, "disk"), List.of())),
                        List.of(new Habit(
                                new Habit.Job("k", AlertRule.AT_ONCE, "shop.a.b", null, "etl"),
                                List.of(
                                        new Habit.Run(NOW, OptionalDouble.of(9), 4),
                                        new Habit.Run(NOW, OptionalDouble.empty(), 4)))),
                        List.of(new Acceptance(
                                "0dff4399",
                                List.of("mute"),
                                new Gravity(
                                        WARNING,
                                        OptionalDouble.of(7),
                                        OptionalDouble.empty(),
                                        OptionalDouble.empty(),
                                        Gravity.Failure.NONE),
                                "")),
                        new Watch(12.5, NOW)));
    }
}
