package io.mongowatch.detect;

import io.mongowatch.model.DetectorSpec;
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
            MemoryPressure::new);

    private Detectors() {}

    public static List<DetectorSpec> specs() {
        return ALL.stream().map(Supplier::get).map(Detector::spec).toList();
    }
}
