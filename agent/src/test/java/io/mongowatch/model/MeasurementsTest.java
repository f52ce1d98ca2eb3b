package io.mongowatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MeasurementsTest {
    @ParameterizedTest
    @CsvSource({"size_bytes, 400", "writes_total, 5000"})
    void aGaugeKeepsItsLargestSeriesInWhateverOrderTheyCome(String name, int kept) {
        Metric metric = Metric.of(name, "", "collection");
        Measurements measurements = new Measurements();
        for (int i = 0; i < 5000; i++) {
            int value = i * 37 % 5000;
            measurements.put(metric, value, "c" + value);
        }
        assertThat(measurements.capped().get(metric).values()).hasSize(kept).allMatch(value -> value >= 5000 - kept);
    }
}
