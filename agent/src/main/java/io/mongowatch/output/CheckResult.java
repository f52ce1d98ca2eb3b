package io.mongowatch.output;

import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;

import io.mongowatch.detect.member.DiskSpace;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.output.api.CollectionQuery;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one run of {@code check} has found.
 *
 * @param past null unless it looked back
 * @param untilDone whether it went through every collection
 * @param allowance the load that it kept within
 */
public record CheckResult(
        Snapshot snapshot,
        @Nullable PastReport past,
        List<CollectionView> collections,
        boolean untilDone,
        double seconds,
        Allowance allowance) {
    /** The largest first. */
    public List<CollectionView> collectionsBySize() {
        return collections.stream()
                .sorted(CollectionQuery.Order.SIZE_BYTES.comparator())
                .toList();
    }

    /**
     * Whether any detector that is turned on and applies has left something without a verdict, or an audit a collection
     * unread.
     */
    public boolean hasUnknown() {
        return unexamined() > 0 || snapshot.detectors().stream().anyMatch(CheckResult::isUnknown);
    }

    /** How many collections an audit could not get through. */
    public long unexamined() {
        return untilDone ? collections.stream().filter(view -> !view.examined()).count() : 0;
    }

    private static boolean isUnknown(CheckStatus check) {
        // No check watches for long enough to forecast a disk, so that alone must not fail every one of them.
        if (check.state() == CheckStatus.State.PARTIAL
                && check.unjudged().count() > 0
                && check.unjudged().subjects().stream()
                        .allMatch(each -> each.reason().equals(DiskSpace.NO_FORECAST))) {
            return false;
        }
        return check.unjudged().count() > 0
                || !(check.isKnown()
                        || check.state() == CheckStatus.State.OFF
                        || check.state() == CheckStatus.State.NOT_APPLICABLE);
    }

    /** The limit on the load, in a sentence. */
    public static String describe(Allowance allowance) {
        return "at most " + COUNT.format(allowance.queriesPerSecond()) + " queries a second, "
                + RATIO.format(Math.min(1, allowance.backgroundShare()))
                + " of one server's time for reading documents, and "
                + BYTES_PER_SECOND.format(allowance.backgroundBytesPerSecond()) + " from disk";
    }
}
