package io.mongowatch.detect;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.member.Roster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DetectorSpecTest {
    @ParameterizedTest
    @CsvSource({"reshard, MongoReshard", "history_store_growth, MongoHistoryStoreGrowth"})
    void anAlertIsNamedForItsKind(String kind, String name) {
        assertThat(DetectorSpec.alertName(kind)).isEqualTo(name);
    }

    @Test
    void aDeclarationKeepsItsParts() {
        Threshold threshold = new Threshold("limit", Unit.COUNT, 1, "");
        Metric metric = Metric.of("figure", "");
        assertThat(DetectorSpec.of("k", "title", DetectorSpec.Scope.SHARD)
                        .sees("sees")
                        .cannotSee("misses")
                        .remedy("remedy")
                        .onAtlas("other remedy")
                        .needs(Catalog.class)
                        .uses(Roster.class)
                        .warmup(ofSeconds(3))
                        .thresholds(threshold)
                        .metrics(metric)
                        .causedBy("other")
                        .build())
                .isEqualTo(new DetectorSpec(
                        "k",
                        "title",
                        DetectorSpec.Scope.SHARD,
                        "sees",
                        "misses",
                        "remedy",
                        "other remedy",
                        List.of(Catalog.class),
                        List.of(Roster.class),
                        List.of(),
                        ofSeconds(3),
                        List.of(),
                        List.of(threshold),
                        List.of(metric),
                        List.of("other"),
                        null,
                        false,
                        null,
                        DetectorSpec.Past.UNSEEN));
    }

    @Test
    void aDocumentWithARedactedKeyIsKnownByItsCollection() {
        DetectorSpec spec =
                DetectorSpec.of("k", "", DetectorSpec.Scope.DOCUMENT).build();
        Diagnosis saved = spec.diagnose(spec.id(), Severity.WARNING)
                .in(Facts.ORDERS)
                .with(EvidenceKeys.DOCUMENT_KEY, Facts.key("{_id: 1}"))
                .confirmedBy(Confirm.of(""));
        assertThat(spec.subjectOf(saved.redacted())).isEqualTo(Facts.ORDERS);
    }
}
