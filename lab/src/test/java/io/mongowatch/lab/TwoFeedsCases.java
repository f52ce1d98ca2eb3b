package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Cluster;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Both feeds against one workload. The taps keep every write of the cluster, so nothing else may run. */
abstract class TwoFeedsCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    TwoFeedsCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @Test
    void bothFeedsGiveTheSameWrites() {
        try (FeedTap streams = new FeedTap(shared.login(), "per_shard");
                FeedTap oplog = new FeedTap(shared.login(), "oplog")) {
            RandomWrites writes = new RandomWrites(cluster, "both", 7);
            writes.run(250);
            writes.finish(List.of(streams, oplog));
            FeedContract.assertSameWrites("both", streams, oplog);
        } finally {
            cluster.client().getDatabase("both").drop();
        }
    }
}
