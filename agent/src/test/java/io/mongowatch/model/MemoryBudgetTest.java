package io.mongowatch.model;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.model.MemoryBudget.Share;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryBudgetTest {
    private static long allShares(MemoryBudget budget) {
        return Stream.of(Share.values()).mapToLong(budget::bytes).sum();
    }

    @ParameterizedTest
    @CsvSource({"32, 4", "70, 10", "90, 30", "1024, 512"})
    void theStoresGetHalfOfTheHeapAndLessOfASmallOne(long heapMebibytes, long storeMebibytes) {
        assertThat(allShares(new MemoryBudget(heapMebibytes * MIB))).isCloseTo(storeMebibytes * MIB, within(10L));
    }

    @Test
    void aLookBackStaysWithinItsShareAndItsDropsCountThere() {
        MemoryBudget live = new MemoryBudget(96 * MIB);
        MemoryBudget past = live.forLookBack();
        assertThat(allShares(past)).isCloseTo(live.bytes(Share.LOOK_BACK), within(10L));
        past.noteDropped(Share.DOCUMENTS);
        assertThat(live.pool(Share.LOOK_BACK).dropped()).isOne();
        assertThat(live.pool(Share.DOCUMENTS).dropped()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5, 20, 40})
    void theClustersOfAFleetFitTheHeapTogether(int clusters) {
        long heapBytes = 250L * MIB;
        MemoryBudget budget = new MemoryBudget(heapBytes);
        budget.shareAmong(clusters);

        assertThat(MemoryBudget.fits(heapBytes, clusters)).isTrue();
        assertThat(MemoryBudget.fits(heapBytes, 41)).isFalse();
        assertThat(allShares(budget)).isBetween(2L * MIB - 10, heapBytes / 2 / clusters);
    }
}
