package io.mongowatch.detect;

import io.mongowatch.detect.document.DocumentGrowth;
import io.mongowatch.detect.document.LargeDocument;
import io.mongowatch.detect.load.CursorLeak;
import io.mongowatch.detect.load.RetryLoop;
import io.mongowatch.detect.load.Slowdown;
import io.mongowatch.detect.member.CollectionSprawl;
import io.mongowatch.detect.member.ConnectionStorm;
import io.mongowatch.detect.member.DiskSpace;
import io.mongowatch.detect.member.ElectionStorm;
import io.mongowatch.detect.member.HistoryStoreGrowth;
import io.mongowatch.detect.member.MemoryPressure;
import io.mongowatch.detect.member.OplogWindow;
import io.mongowatch.detect.member.ReplicationLag;
import io.mongowatch.detect.member.ShardUnavailable;
import io.mongowatch.detect.query.BlockedOperations;
import io.mongowatch.detect.query.PlanRegression;
import io.mongowatch.detect.query.QueryScan;
import io.mongowatch.detect.query.ScatterGather;
import io.mongowatch.detect.query.WriteScan;
import io.mongowatch.detect.schema.SchemaDrift;
import io.mongowatch.detect.schema.TimeseriesCardinality;
import io.mongowatch.detect.schema.TtlBacklog;
import io.mongowatch.detect.schema.ValidatorViolations;
import io.mongowatch.detect.sharding.BalancerStalled;
import io.mongowatch.detect.sharding.DataImbalance;
import io.mongowatch.detect.sharding.HotShard;
import io.mongowatch.detect.sharding.JumboChunk;
import io.mongowatch.detect.sharding.Reshard;
import io.mongowatch.detect.sharding.ZoneViolation;
import io.mongowatch.detect.write.ArrayRewrite;
import io.mongowatch.detect.write.DataLoss;
import io.mongowatch.detect.write.FanoutInterrupted;
import io.mongowatch.detect.write.FanoutStorm;
import io.mongowatch.detect.write.HotDocument;
import io.mongowatch.detect.write.MassChange;
import java.util.List;
import java.util.function.Supplier;

/** The list of detectors. */
public final class Detectors {
    public static final List<Supplier<Detector>> ALL = List.of(
            DocumentGrowth::new,
            LargeDocument::new,
            ArrayRewrite::new,
            HistoryStoreGrowth::new,
            FanoutStorm::new,
            FanoutInterrupted::new,
            WriteScan::new,
            QueryScan::new,
            HotShard::new,
            JumboChunk::new,
            Reshard::new,
            ScatterGather::new,
            DataImbalance::new,
            BalancerStalled::new,
            ZoneViolation::new,
            OplogWindow::new,
            ReplicationLag::new,
            CollectionSprawl::new,
            TimeseriesCardinality::new,
            SchemaDrift::new,
            ValidatorViolations::new,
            MemoryPressure::new,
            DiskSpace::new,
            ShardUnavailable::new,
            ElectionStorm::new,
            ConnectionStorm::new,
            BlockedOperations::new,
            TtlBacklog::new,
            HotDocument::new,
            MassChange::new,
            DataLoss::new,
            Slowdown::new,
            RetryLoop::new,
            CursorLeak::new,
            PlanRegression::new);

    private Detectors() {}

    public static List<DetectorSpec> specs() {
        return ALL.stream().map(Supplier::get).map(Detector::spec).toList();
    }
}
