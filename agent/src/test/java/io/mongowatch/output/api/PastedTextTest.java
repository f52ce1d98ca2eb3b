package io.mongowatch.output.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.config.Tunings;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Tuning;
import io.mongowatch.parse.BsonKey;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the page offers to paste keeps a user's names as data. */
class PastedTextTest {
    private static final DetectorSpec SPEC = Detectors.specs().get(0);

    private static Diagnosis about(String collection, Severity severity) {
        return SPEC.diagnose(SPEC.id(collection), severity)
                .in(new Namespace("shop", collection))
                .with(EvidenceKeys.APP_NAME, collection)
                .with(EvidenceKeys.DOCUMENT_KEY, BsonKey.parse("{_id: 7}"))
                .with(EvidenceKeys.FIELD, "log.by")
                .confirmedBy(Confirm.of(""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "a\"b: #c", "back\\slash", "line\nmute: []", "null", "名前"})
    void theLinesForTheSettingsAreReadBackAsTheyWereMeant(String name) {
        Finding finding = Finding.opened(about(name, Severity.WARNING), Instant.EPOCH);
        SettingsLines lines = SettingsLines.of(finding);
        Tuning tuning = Tunings.of(lines.mute() + lines.expect(), Detectors.specs());
        assertThat(tuning.mutesOf(finding.id(), finding.kind(), null, Instant.EPOCH))
                .hasSize(1);
        assertThat(tuning.alerts().expectations()).singleElement().satisfies(rule -> {
            assertThat(rule.pattern().matches(new Namespace("shop", name))).isTrue();
            assertThat(rule.appName()).isEqualTo(name);
        });
    }

    @Test
    void aCriticalStateIsOfferedNoRuleSinceNoneWouldExcuseIt() {
        assertThat(SettingsLines.of(Finding.opened(about("orders", Severity.CRITICAL), Instant.EPOCH))
                        .expect())
                .isNull();
    }

    @Test
    void placeholdersAreQuotedAndWhatIsRedactedStaysOpen() {
        Diagnosis diagnosis = about("it's \"x\"", Severity.WARNING);
        assertThat(Placeholders.of(diagnosis, false))
                .containsEntry("<collection>", "\"it's \\\"x\\\"\"")
                .containsEntry("<db.collection>", "'shop.it'\\''s \"x\"'")
                .containsEntry("<field>", "\"log.by\"")
                .containsKey("<key>");
        assertThat(Placeholders.of(diagnosis.redacted(), true)).doesNotContainKeys("<key>", "<field>");
    }
}
