package io.mongowatch.lab.month;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PlanTest {
    @Test
    void everyDetectorHasAFaultPlantedInSomeMonth() {
        Set<String> planted = LongStream.rangeClosed(1, 20)
                .mapToObj(Plan::new)
                .flatMap(plan -> plan.faults.stream())
                .filter(fault -> fault.kinds().size() == 1)
                .flatMap(fault -> fault.kinds().stream())
                .collect(Collectors.toSet());
        // The growing documents of every month may be shown by either of two kinds.
        assertThat(Detectors.specs())
                .extracting(DetectorSpec::kind)
                .filteredOn(kind -> !planted.contains(kind))
                .containsExactly("document_growth");
    }
}
