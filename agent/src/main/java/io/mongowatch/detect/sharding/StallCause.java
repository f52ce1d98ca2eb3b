package io.mongowatch.detect.sharding;

import io.mongowatch.model.Labelled;
import java.time.Duration;

/** Why a collection is not being balanced. */
enum StallCause implements Labelled {
    OFF(
            "the balancer is off while the imbalance grows",
            "Turn balancing back on, unless a backup or upgrade needs it off. Catching up adds migration load."),
    OUTSIDE_WINDOW(
            "the balancer is outside its window while the imbalance grows",
            "Widen the balancing window if the imbalance outlasts it. Migrations then compete with daytime traffic."),
    FAILING(
            "its migrations keep failing",
            "Read the reason in the donor shard's log, and mend that first. Moving chunks by hand meets the "
                    + "same error and competes with the balancer."),
    BACK_AND_FORTH(
            "one range keeps moving back and forth",
            "Look for a script or a zone that undoes the balancer's moves, and stop one of the two."),
    LONG_ROUND(
            "a balancer round does not end",
            "Find the migration in $currentOp, and look at its recipient's replication lag. Killing it only "
                    + "makes it start again."),
    JUMBO("only jumbo chunks are left to move", "Refine or change the shard key, as for the jumbo chunk itself."),
    TOO_SLOW(
            "data arrives on one shard faster than it is moved",
            "Spread new writes with a hashed or compound key; no balancer setting outruns a rising one.");

    final String words;
    final String remedy;

    StallCause(String words, String remedy) {
        this.words = words;
        this.remedy = remedy;
    }

    /** Two causes also show for a moment between the balancer's rounds, so they must last longer. */
    Duration hold() {
        return Duration.ofSeconds(this == JUMBO || this == TOO_SLOW ? 30 : 10);
    }
}
