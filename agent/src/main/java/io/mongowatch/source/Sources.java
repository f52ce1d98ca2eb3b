package io.mongowatch.source;

import io.mongowatch.model.Source;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.collection.ExpiryPoll;
import io.mongowatch.source.collection.ShapePoll;
import io.mongowatch.source.collection.StatsPoll;
import io.mongowatch.source.collection.Survey;
import io.mongowatch.source.collection.Sweep;
import io.mongowatch.source.member.DiskPoll;
import io.mongowatch.source.member.MemberPoll;
import io.mongowatch.source.member.ReplicationPoll;
import io.mongowatch.source.member.RoutePoll;
import io.mongowatch.source.member.RouterPoll;
import io.mongowatch.source.operation.LogPoll;
import io.mongowatch.source.operation.OperationsPoll;
import io.mongowatch.source.operation.QueryStatsPoll;
import io.mongowatch.source.operation.SamplePoll;
import io.mongowatch.source.sharding.BalancerPoll;
import io.mongowatch.source.sharding.ReshardPoll;
import io.mongowatch.source.sharding.ShardingPoll;
import io.mongowatch.source.write.Feeds;
import java.util.List;

/** The list of sources, in the order that the status shows them. */
public final class Sources {
    public static final List<SourceSpec> ALL = List.of(
            TopologyPoll.SPEC,
            RouterPoll.SPEC,
            RoutePoll.SPEC,
            Feeds.SPEC,
            MemberPoll.SPEC,
            ReplicationPoll.SPEC,
            DiskPoll.SPEC,
            CatalogPoll.SPEC,
            ShardingPoll.SPEC,
            BalancerPoll.SPEC,
            StatsPoll.SPEC,
            ReshardPoll.SPEC,
            OperationsPoll.SPEC,
            SamplePoll.SPEC,
            LogPoll.SPEC,
            QueryStatsPoll.SPEC,
            AccessPoll.SPEC,
            Sweep.SPEC,
            ShapePoll.SPEC,
            ExpiryPoll.SPEC,
            Survey.SPEC,
            IdentityPoll.SPEC);

    private Sources() {}

    /** The sources as the engine knows them. */
    public static List<Source> declared() {
        return ALL.stream().map(SourceSpec::source).toList();
    }
}
