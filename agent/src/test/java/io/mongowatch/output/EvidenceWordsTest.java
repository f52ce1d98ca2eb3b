package io.mongowatch.output;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EvidenceWordsTest {
    @Test
    void namesAndCodesBecomeWordsAndAUsersNamesStayAsTheyAre() {
        Diagnosis diagnosis = Diagnosis.of(new FindingId("hot_shard", List.of()), Severity.WARNING)
                .with(EvidenceKeys.SECONDS_TO_LIMIT, 840.0)
                .with(EvidenceKeys.CAUSE, "monotonic_key")
                .with(EvidenceKey.table("reasons", Unit.COUNT), Map.of("step_down", 3.0))
                .with(EvidenceKey.amount("never_seen_bytes_per_second", Unit.BYTES_PER_SECOND), 2048.0)
                .with(EvidenceKeys.APP_NAME, "hot_key")
                .with(EvidenceKeys.FIELD, "line_items")
                .confirmedBy(Confirm.of(""));
        assertThat(EvidenceWords.of(diagnosis))
                .extracting(row -> row.label() + " = " + row.text())
                .containsExactly(
                        "Time to the limit = 14 minutes",
                        "Cause = the shard key only moves one way",
                        "Reasons = step down: 3",
                        "Never seen = 2 KiB/s",
                        "Application = hot_key",
                        "Field = line_items");
    }
}
