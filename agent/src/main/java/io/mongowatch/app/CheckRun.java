package io.mongowatch.app;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.lookback.LookBack;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.member.MemberPoll;
import io.mongowatch.source.sharding.ShardingPoll;
import io.mongowatch.source.write.Feeds;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Steers a check from one snapshot to the next: starts its parts, says how far they are, and decides when it is over.
 */
final class CheckRun {
    private static final double GIVE_UP_SECONDS = 8;
    /**
     * The documents that grew in the past, or that an audit's last page has met, are measured and judged within this
     * time.
     */
    private static final int JUDGING_TICKS = 4;
    /**
     * An audit waits for detectors that go through the collections themselves, for as long as they get further within
     * this time.
     */
    private static final int STUCK_TICKS = 15;
    /** The slowest detector waits for the servers' next checkpoint. */
    private static final int WARM_TICKS = 100;

    /** An audit ends once the collections could not be listed for this long. */
    private static final int UNLISTED_TICKS = 60;

    private static final List<String> ESSENTIAL = Stream.of(
                    Feeds.SPEC, MemberPoll.SPEC, CatalogPoll.SPEC, ShardingPoll.SPEC)
            .map(SourceSpec::name)
            .toList();

    private final CheckOptions options;
    private final AgentLoop loop;
    private @Nullable LookBack lookBack;
    private @Nullable PastReport past;
    private @Nullable Future<Void> keys;
    private int elapsed = -1;
    private int ticksSincePast;
    private int ticksSinceExamined;
    private int unjudged = Integer.MAX_VALUE;
    private int unjudgedFellTick;
    private int unlistedTicks;
    private boolean reached;
    private boolean woundUp;

    CheckRun(CheckOptions options, AgentLoop loop) {
        this.options = options;
        this.loop = loop;
    }

    /** Takes the next second's snapshot, and says whether it is the last. */
    boolean isOverAt(Snapshot snapshot) {
        elapsed++;
        reached |= snapshot.up();
        boolean lookingBack = options.sinceSeconds() > 0 && isLookingBack(snapshot);
        boolean examining = options.untilDone() && isExamining(snapshot);
        if (woundUp || (!reached && elapsed >= GIVE_UP_SECONDS)) {
            return true;
        }
        woundUp = !lookingBack
                && !examining
                && reached
                && elapsed + 1
                        >= (isReadable(snapshot) ? options.seconds() : Math.max(options.seconds(), GIVE_UP_SECONDS));
        if (woundUp) {
            loop.windUp();
        }
        return false;
    }

    /** Starts the look back once the cluster is known. */
    private boolean isLookingBack(Snapshot snapshot) {
        if (lookBack == null && snapshot.role().watching()) {
            lookBack = loop.lookBack(ofSeconds((long) options.sinceSeconds()));
            lookBack.report().onSuccess(found -> past = found);
        }
        ticksSincePast += past == null ? 0 : 1;
        return past == null || (requireNonNull(lookBack).hasFoundGrowth() && ticksSincePast < JUDGING_TICKS);
    }

    private boolean isExamining(Snapshot snapshot) {
        if (keys == null && loop.examination().isDone()) {
            keys = loop.reviewShardKeys();
        }
        ticksSinceExamined += keys != null && keys.isComplete() ? 1 : 0;
        int left = snapshot.detectors().stream()
                .filter(check -> !check.isBlind())
                .mapToInt(check -> check.unjudged().count())
                .sum();
        unjudgedFellTick = left > 0 && left < unjudged ? elapsed : unjudgedFellTick;
        unjudged = left;
        boolean unlisted = snapshot.sources().stream()
                .anyMatch(source -> source.name().equals(CatalogPoll.SPEC.name()) && source.isBlind());
        boolean warming = elapsed < WARM_TICKS
                && snapshot.detectors().stream().anyMatch(check -> check.state() == CheckStatus.State.WARMING);
        unlistedTicks = unlisted ? unlistedTicks + 1 : 0;
        return !wasCutShort()
                && (ticksSinceExamined < JUDGING_TICKS
                        || warming
                        || (left > 0 && elapsed - unjudgedFellTick < STUCK_TICKS));
    }

    boolean wasCutShort() {
        return unlistedTicks >= UNLISTED_TICKS;
    }

    boolean hasReachedCluster() {
        return reached;
    }

    int elapsedSeconds() {
        return elapsed;
    }

    @Nullable
    PastReport past() {
        return past;
    }

    /** One line of progress. */
    String describe(Snapshot snapshot) {
        return "Watching: " + elapsed + (elapsed <= options.seconds() ? " of " + (int) options.seconds() : "") + " s, "
                + snapshot.findings().size() + " found so far" + describeLookBack()
                + (options.untilDone() ? describeExamination() : "");
    }

    private String describeLookBack() {
        if (lookBack == null || past != null) {
            return "";
        }
        LookBack.Progress done = lookBack.progress();
        return ". Looking back: " + Math.round(100 * done.share()) + "%, " + COUNT.format((double) done.writes())
                + " writes"
                + (done.secondsLeft().isPresent()
                        ? ", ETA " + SECONDS.format(done.secondsLeft().getAsDouble())
                        : "");
    }

    private String describeExamination() {
        if (keys != null) {
            return keys.isComplete() ? ". Through with the collections" : ". Trying the shard keys";
        }
        double share = loop.examination().doneShare();
        return ". Examining the collections: " + (int) (100 * share) + "%"
                + (share > 0 && share < 1 ? ", ETA " + SECONDS.format(Math.ceil(elapsed * (1 - share) / share)) : "");
    }

    static boolean isReadable(Snapshot snapshot) {
        return snapshot.up()
                && snapshot.sources().stream()
                        .anyMatch(source -> ESSENTIAL.contains(source.name()) && source.isKnown());
    }
}
