package io.mongowatch.model.load;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.operation.Plan;
import java.util.List;

/**
 * What one member was doing at one moment.
 *
 * @param seconds the time that it stands for, which is that since the sample before
 */
public record LoadSample(long atMillis, MemberId member, double seconds, List<Sighting> active, List<Holder> holders)
        implements Observation {
    /**
     * Some operations that are alike.
     *
     * @param ageSeconds the sum of the times for which they have run
     */
    public record Sighting(Activity activity, Wait state, Plan plan, double count, double ageSeconds) {}

    /** Something that can keep others waiting. */
    public record Holder(Activity activity, Hold hold) {}

    /** The first three are declared from the surest explanation of a wait for a lock to the least sure. */
    public enum Hold {
        EXCLUSIVE_LOCK,
        TRANSACTION,
        /** It waits for an exclusive lock, and later operations queue behind it. */
        PLACE_IN_QUEUE,
        /** It has opened the newest connection, while many are opened. */
        NEWEST_CONNECTION
    }
}
