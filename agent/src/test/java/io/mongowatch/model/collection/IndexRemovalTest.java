package io.mongowatch.model.collection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexRemovalTest {
    private static List<String> verdicts(IndexUse use, long nowMillis) {
        IndexRemoval removal = new IndexRemoval(use, List.of("region"), nowMillis);
        return use.indexes().stream()
                .map(removal::verdict)
                .map(IndexVerdict::label)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "a:1, a:1 b:1, true",
        "a:-1, a:1 b:1, true",
        "a:1 b:-1, a:-1 b:1 c:1, true",
        "a:1 french, a:1 b:1 french, true",
        "a:1 SPARSE, a:1 b:1, false",
        "a:1 PARTIAL, a:1 b:1, false",
        "a:1 HINTED, a:1 b:1, false",
        "a:1 UNIQUE, a:1 b:1, false",
        "a:1 TTL, a:1 b:1, false",
        "a:1 patchy, a:1 b:1, false",
        "a:1 b:-1, a:1 b:1 c:1, false",
        "b:1, a:1 b:1, false",
        "a:1, a:1, false",
        "a:1, a:1 b:1 idle, false",
        "a:1, a:1 b:1 PARTIAL, false",
        "a:1, a:1 b:1 SPARSE, false",
        "a:1, a:1 b:1 HIDDEN, false",
        "a:1, a:1 b:1 BUILDING, false",
        "a:1, a:1 b:1 MULTIKEY, false",
        "a:1, a:1 b:1 patchy, false",
        "a:1, a:1 b:1 french, false",
        "a:hashed, a:1 b:1, false",
        "a:1, a:1 b:text, false",
        "a:1, a:1 $**:1, false",
        "region:1, region:1 b:1, false"
    })
    void anIndexIsRedundantOnlyIfAnotherServesAllItsQueriesAndNothingElseNeedsIt(
            String first, String second, boolean redundant) {
        assertThat(verdicts(Indexes.read(0, first + ";" + second), 0).get(0).equals("redundant"))
                .isEqualTo(redundant);
    }

    @ParameterizedTest
    @CsvSource({
        "a:1 idle, unused",
        "a:1 PARTIAL idle, unused",
        "a:1, used",
        "a:1 new, too_early",
        "a:1 HINTED idle, hinted",
        "a:1 patchy idle, inconsistent",
        "_id:1 idle, needed",
        "a:1 UNIQUE idle, needed",
        "a:1 TTL idle, needed",
        "a:1 BUILDING patchy idle, needed",
        "a:2dsphere idle, needed",
        "__safeContent__:1 idle, needed",
        "region:hashed idle, needed"
    })
    void anIndexIsUnusedOnlyAfterAWeekAndWithoutADuty(String index, String verdict) {
        assertThat(verdicts(Indexes.read(0, index), 0)).containsExactly(verdict);
    }

    @Test
    void oldCountsOfferNothing() {
        IndexUse use = Indexes.read(0, "a:1; a:1 b:1; c:1 idle");
        assertThat(verdicts(use, 60_000)).containsExactly("redundant", "used", "unused");
        assertThat(verdicts(use, 600_000)).containsExactly("used", "used", "unknown");
    }

    @Test
    void aMemberThatWasNotCountedMayBeTheOneThatUsesIt() {
        IndexUse whole = Indexes.read(0, "c:1 idle");
        assertThat(verdicts(new IndexUse(0, whole.subject(), whole.indexes(), "one is down", true), 0))
                .containsExactly("unknown");
    }

    @Test
    void anIndexThatMayHoldArraysReplacesNone() {
        IndexUse known = Indexes.read(0, "a:1; a:1 b:1");
        assertThat(verdicts(new IndexUse(0, known.subject(), known.indexes(), "", false), 0))
                .containsExactly("used", "used");
    }

    @Test
    void followingAllTheAdviceLeavesAnIndexForEachQuery() {
        assertThat(verdicts(Indexes.read(0, "a:1; a:1 b:1; a:1 b:1 c:1 idle"), 0))
                .containsExactly("redundant", "used", "unused");
        assertThat(verdicts(Indexes.read(0, "a:1 HIDDEN new; a:1 b:1 idle"), 0))
                .containsExactly("redundant", "too_early");
    }
}
