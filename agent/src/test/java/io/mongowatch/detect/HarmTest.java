package io.mongowatch.detect;

import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.MIB;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.model.Severity;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HarmTest {
    private final Random random = new Random(1);

    private Diagnosis.Builder of(String kind, Severity severity) {
        return Diagnosis.of(new FindingId(kind, List.of(random.nextInt())), severity);
    }

    private void assertRankedAsGiven(Diagnosis.Builder... diagnoses) {
        for (int round = 0; round < 20; round++) {
            List<Finding> given = Stream.of(diagnoses)
                    .map(each -> each.confirmedBy(Confirm.of("")))
                    .map(each -> Finding.opened(each, Instant.ofEpochSecond(random.nextInt(1000))))
                    .toList();
            List<Finding> ranked = new ArrayList<>(given);
            Collections.shuffle(ranked, random);
            ranked.sort(Harm.order(Detectors.specs().stream().collect(toMap(DetectorSpec::kind, spec -> spec))));
            assertThat(ranked).isEqualTo(given);
        }
    }

    @Test
    void whatFailsComesBeforeWhatWillBreakAndThatBeforeWhatIsSlowOrUntidy() {
        assertRankedAsGiven(
                of("jumbo_chunk", CRITICAL),
                of("blocked_operations", WARNING),
                of("document_growth", WARNING).with(SECONDS_TO_LIMIT, 840.0),
                of("disk_space", WARNING).with(SECONDS_TO_LIMIT, 86_400.0),
                of("large_document", WARNING).with(SIZE_BYTES, 12.6 * MIB),
                of("query_scan", WARNING),
                of("schema_drift", WARNING).with(MEASURED_SHARE, 0.01),
                of("fanout_interrupted", INFO));
    }

    @Test
    void ofOneKindTheLargerComesFirstAndADistantDeadlineDoesNotOutrankADocumentAtTheLimit() {
        assertRankedAsGiven(
                of("large_document", WARNING).with(SIZE_BYTES, 15.5 * MIB),
                of("large_document", WARNING).with(SIZE_BYTES, 9.0 * MIB),
                of("document_growth", WARNING).with(SECONDS_TO_LIMIT, 30 * 86_400.0),
                of("document_growth", WARNING).with(SECONDS_TO_LIMIT, 80 * 86_400.0));
    }
}
