package io.mongowatch.output.metrics;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import io.mongowatch.output.Build;
import io.mongowatch.output.Links;
import io.mongowatch.output.Snapshots;
import io.mongowatch.output.alert.Notices;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExpositionTest {
    /**
     * Ten kinds of finding in 45 collections each. Those of the last kind are critical, and have the smallest figures.
     */
    private static List<Finding> manyFindings() {
        return IntStream.range(0, 450)
                .mapToObj(i -> {
                    DetectorSpec spec = Detectors.specs().get(i / 45);
                    Namespace namespace = new Namespace("shop", "c" + i % 45);
                    return Finding.opened(
                            spec.diagnose(spec.id(namespace), i >= 405 ? CRITICAL : WARNING)
                                    .in(namespace)
                                    .with(DOCUMENT_COUNT, 7.0)
                                    .headline(SIZE_BYTES, 450 - i)
                                    .confirmedBy(Confirm.of("")),
                            Instant.EPOCH);
                })
                .toList();
    }

    @Test
    void everyAlertGroupHasItsSeriesAndItsHeadlineFigure() {
        Snapshot snapshot = Snapshots.at(Instant.EPOCH, Snapshots.WATCHER, manyFindings(), List.of(), List.of());
        List<String> lines = Exposition.scrape(new ClusterSeries(
                        () -> snapshot, new Notices(List.of()), new Links("", ""), Build.current(), own -> {}))
                .lines()
                .toList();
        assertThat(lines)
                .filteredOn(line -> line.startsWith("mongowatch_finding{"))
                .hasSize(450)
                .filteredOn(line -> line.contains("critical"))
                .hasSize(45);
        assertThat(lines)
                .filteredOn(line -> line.startsWith("mongowatch_finding_detail{"))
                .hasSize(450)
                .allMatch(line -> line.contains("figure=\"size bytes\""));
    }
}
