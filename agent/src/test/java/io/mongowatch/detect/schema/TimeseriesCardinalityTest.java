package io.mongowatch.detect.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TimeseriesCardinalityTest {
    private static final Namespace READINGS = new Namespace("iot", "readings");
    private final Rig rig = new Rig(new TimeseriesCardinality());
    private double buckets;
    private double measurements;

    private List<Diagnosis> after(int minutes, int perBucket) {
        List<Diagnosis> found = rig.step(0, new Catalog(Map.of(READINGS, Catalog.Type.TIMESERIES)));
        for (int poll = 0; poll < 12 * minutes; poll++) {
            buckets += 50;
            measurements += 50 * perBucket;
            found = rig.step(
                    5,
                    new CollectionStats(
                            rig.now,
                            READINGS,
                            false,
                            Map.of("a", Rig.part(0, new CollectionStats.Buckets(buckets, buckets, measurements)))));
        }
        return found;
    }

    @Test
    void aSeriesThatGoesBadIsFoundDespiteItsHealthyPast() {
        assertThat(after(60, 900)).isEmpty();
        assertThat(after(10, 2)).isEmpty();
        assertThat(after(60, 2)).singleElement().matches(found -> found.amount("measurements_per_bucket") == 2);
        assertThat(after(1, 900)).isEmpty();
    }
}
