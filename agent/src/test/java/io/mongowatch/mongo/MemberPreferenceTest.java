package io.mongowatch.mongo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MemberPreferenceTest {
    private static final Map<String, Map<String, String>> TAGS =
            Map.of("east", Map.of("region", "east"), "reports", Map.of("region", "west", "use", "reports"));

    private static List<String> allowed(boolean secondaries, List<Map<String, String>> tagSets) {
        return new MemberPreference(secondaries, tagSets).allowed(List.of("east", "reports"), TAGS::get);
    }

    @Test
    void theFirstTagSetThatAnyMemberHasDecides() {
        assertThat(allowed(true, List.of(Map.of("region", "north"), Map.of("use", "reports"), Map.of())))
                .containsExactly("reports");
        assertThat(allowed(true, List.of(Map.of("region", "north")))).isEmpty();
        assertThat(allowed(true, List.of())).hasSize(2);
        assertThat(allowed(false, List.of())).isEmpty();
    }
}
