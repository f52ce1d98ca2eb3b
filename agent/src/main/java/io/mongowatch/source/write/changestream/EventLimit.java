package io.mongowatch.source.write.changestream;

import java.util.List;

/**
 * The largest event that one stream's cursor may send. A {@code getMore} is limited in events, not bytes, and each
 * event carries a resume token that holds its whole {@code _id} and cannot be projected away. So the server is told to
 * fail the cursor instead of sending an event above the limit. The stream then reopens with a higher limit and smaller
 * batches, and no reply can be larger than was planned for.
 */
final class EventLimit {
    static final int LOWEST_BYTES = 1024;

    /** The last step holds the token of an {@code _id} of a little over 1 MiB, which is written in hex. */
    private static final List<Integer> STEPS = List.of(LOWEST_BYTES, 4 * 1024, 32 * 1024, 256 * 1024, 2560 * 1024);

    /** Each change costs a new cursor, so the limit falls only once it has slowed this many replies for nothing. */
    private static final int REPLIES_TO_LOWER = 100;

    /** The event that raised the limit may be thousands of events ahead, or may never come, if it is sampled out. */
    private static final int REPLIES_TO_MEET_EVENT = 5000;

    private int step;
    private int repliesLeft;
    private int stepNeeded;
    private long largeClusterTime;

    int bytes() {
        return STEPS.get(step);
    }

    /** Allows larger events, and returns false if no larger ones can be allowed. */
    boolean raise() {
        if (step == STEPS.size() - 1) {
            return false;
        }
        step++;
        stepNeeded = 0;
        repliesLeft = REPLIES_TO_MEET_EVENT;
        return true;
    }

    /**
     * Notes a reply.
     *
     * @param reached the cluster time that the stream has come to
     * @param slowed whether a lower limit would have let the stream read more, or sooner
     */
    void received(int largestEventBytes, long reached, boolean slowed) {
        if (step == 0) {
            return;
        }
        if (largestEventBytes > STEPS.get(step - 1)) {
            largeClusterTime = reached;
            stepNeeded = 0;
            repliesLeft = REPLIES_TO_LOWER;
            return;
        }
        while (largestEventBytes > STEPS.get(stepNeeded)) {
            stepNeeded++;
        }
        repliesLeft -= slowed && repliesLeft > 0 ? 1 : 0;
        // A new cursor repeats the events at its first cluster time, so it must start after the large one.
        if (repliesLeft == 0 && reached > largeClusterTime) {
            step = stepNeeded;
            stepNeeded = 0;
            repliesLeft = REPLIES_TO_LOWER;
            largeClusterTime = reached;
        }
    }
}
