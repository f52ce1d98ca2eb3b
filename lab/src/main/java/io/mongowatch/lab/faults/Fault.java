package io.mongowatch.lab.faults;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** The faults, each with how often it is drawn. Each ends with the cluster and the agents running again. */
enum Fault {
    KILL_SECONDARY(6),
    KILL_PRIMARY(4),
    KILL_ROUTER(6),
    KILL_LONE_SHARD(3),
    KILL_CONFIG_SERVER(2),
    FREEZE_SERVER(16),
    STEP_DOWN(10),
    ROLLBACK(1),
    CUT_AGENT_FROM_SERVER(16),
    CUT_SECONDARY_FROM_SET(6),
    STEP_AGENT_CLOCK(10),
    FILL_AGENT_DISK(4),
    FREEZE_AGENT(10),
    KILL_AGENT(4),
    TAKEOVER(2);

    private final int weight;

    Fault(int weight) {
        this.weight = weight;
    }

    static Fault draw(Random random) {
        List<Fault> urn = Stream.of(values())
                .flatMap(fault -> Collections.nCopies(fault.weight, fault).stream())
                .toList();
        return urn.get(random.nextInt(urn.size()));
    }

    /** Whether it can take a shard, or its majority, away for long enough to be worth a page. */
    boolean isOutage() {
        return Set.of(KILL_LONE_SHARD, KILL_CONFIG_SERVER, KILL_PRIMARY, ROLLBACK)
                .contains(this);
    }
}
