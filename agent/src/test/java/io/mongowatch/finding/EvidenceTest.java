package io.mongowatch.finding;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EvidenceTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "find {user_id: ?, at: {$gte: ?}}|find {user_id: ?, at: {$gte: ?}}",
                "find {\"seen.bob_jones\": ?}|find {\"seen.*\": ?}",
                "find {\"bob@example.*\": ?, user4711: ?}|find {\"*\": ?, \"*\": ?}",
                "find {\"Bob Jones\": ?}|find {\"*\": ?}",
                "{place: \"2dsphere\", owner: \"hashed\"}|{place: \"2dsphere\", owner: \"hashed\"}"
            })
    void aRedactedShapeKeepsOnlyFieldNames(String shape, String redacted) {
        assertThat(Evidence.Query.withoutMapKeys(shape)).isEqualTo(redacted);
        assertThat(Evidence.Query.withoutMapKeys(redacted)).isEqualTo(redacted);
    }

    @Test
    void aTopLevelNameThatIsUserDataIsRedactedToo() {
        assertThat(new Evidence.Field("bob@example.com").redacted().text()).isEqualTo("*");
        assertThat(new Evidence.Fields(List.of("seen.bob", "user4711"))
                        .redacted()
                        .text())
                .isEqualTo("seen, *");
        assertThat(Confirm.of("").path("$", "user4711").redactedText()).doesNotContain("4711");
    }
}
