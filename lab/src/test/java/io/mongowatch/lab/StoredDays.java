package io.mongowatch.lab;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.LAG_SECONDS;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.history.History;
import io.mongowatch.history.SavedState;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.parse.BsonKey;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;

/**
 * Two made-up days of history, in which one shard lags twice for different causes. The first cause runs again later,
 * and then ends unseen.
 */
final class StoredDays {
    private static final Duration LENGTH = Duration.ofMinutes(20);

    private StoredDays() {}

    /** The name is that of the first cause's collection and application. */
    static void write(Path directory, Instant start, String name) {
        Finding first = seen(storm(name, "The first run rewrote 90,000 documents."), start, 3, 90_000);
        Finding other = seen(storm("ledger", "An import rewrote 90,000 documents."), start, 30, 90_000);
        Finding second = seen(storm(name, "The second run rewrote 90,000 documents."), start, 20, 90_000);
        List<Finding> episodes = List.of(
                ended(first, 1),
                ended(lag("Lag of the first day.", first, start, 3), 1),
                ended(second, 3 * 3600),
                ended(other, 1),
                ended(lag("Lag of the second day.", other, start, 30), 1));
        Instant end = start.plus(Duration.ofHours(47));
        Watch watch = new Watch((double) Duration.between(start, end).toSeconds(), end.toEpochMilli());
        try (History history = new History(directory, BsonKey::parse, false)) {
            SavedState state = new SavedState(
                    history.load().bookmarks(),
                    new EngineCheckpoint(List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), watch));
            history.save(state, new Records(episodes, List.of(), List.of()), end.toEpochMilli());
        }
    }

    private static Diagnosis.Builder storm(String name, String summary) {
        return Diagnosis.of(new FindingId("fanout_storm", List.of(name)), Severity.WARNING)
                .in(new Namespace("shop", name))
                .summary(summary)
                .with(APP_NAME, name)
                .with(DOCUMENT_COUNT, 90_000.0);
    }

    /** It is dated a little before its cause, as when the cause is noticed late. */
    private static Finding lag(String summary, Finding cause, Instant start, int hour) {
        Diagnosis.Builder lag = Diagnosis.of(new FindingId("replication_lag", List.of("shard1")), Severity.CRITICAL)
                .on("shard1")
                .summary(summary)
                .with(LAG_SECONDS, 180.0);
        return seen(lag, start.minusSeconds(5), hour, 180)
                .withCause(new Finding.Cause(
                        cause.id(),
                        cause.kind(),
                        Finding.Confidence.LIKELY,
                        "it writes most of this shard's oplog",
                        cause.episode().id()));
    }

    private static Finding seen(Diagnosis.Builder what, Instant start, int hour, double size) {
        Instant onset = start.plus(Duration.ofHours(hour));
        Finding opened = Finding.opened(what.remedy("Slow it down.").confirmedBy(Confirm.of("db.hello()")), onset);
        Episode.Peak peak = new Episode.Peak(opened.severity(), OptionalDouble.of(size), onset.plus(LENGTH));
        return opened.withEpisode(opened.episode().active(peak, (double) LENGTH.toSeconds()));
    }

    /** It was found to be over so long after it was last seen. */
    private static Finding ended(Finding finding, int seconds) {
        Instant at = finding.episode().lastSeenAt().plusSeconds(seconds);
        Episode.Peak calm = new Episode.Peak(finding.severity(), OptionalDouble.empty(), at);
        return finding.withEpisode(finding.episode().quiet(calm)).ended(Outcome.CLEARED, at.plusSeconds(60));
    }
}
