package io.mongowatch.schedule;

import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Allowance;
import io.mongowatch.source.FakeTime;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackgroundBudgetTest {
    private final FakeTime time = new FakeTime();
    private final BackgroundBudget budget = new BackgroundBudget(time, () -> new Allowance(50, 0.05, MIB));

    /** Has the readers read whenever they may, for an hour, and returns how often each did. */
    private List<Integer> reads(long millisEach, double bytesEach, BackgroundBudget.Reader... readers) {
        int[] counts = new int[readers.length];
        for (int second = 0; second < 3600; second++) {
            for (int i = 0; i < readers.length; i++) {
                if (bytesEach == 0 ? budget.allowsCached(readers[i]) : budget.allows(readers[i], bytesEach)) {
                    budget.charge(readers[i], millisEach, bytesEach);
                    counts[i]++;
                }
            }
            time.advance(ofSeconds(1));
        }
        return IntStream.of(counts).boxed().toList();
    }

    @Test
    void oneReaderHasTheWholeAllowanceOfBytes() {
        assertThat(reads(1, 4.0 * MIB, BackgroundBudget.Reader.SWEEP).get(0)).isBetween(899, 900);
    }

    @Test
    void readersAtWorkShareTheTimeEqually() {
        assertThat(reads(1000, 0, BackgroundBudget.Reader.SWEEP, BackgroundBudget.Reader.SAMPLES))
                .allSatisfy(count -> assertThat(count).isBetween(100, 106));
    }

    @Test
    void aDebtOfBytesHoldsUpNeitherWhatIsCachedNorAnotherReader() {
        budget.charge(BackgroundBudget.Reader.SWEEP, 0, 100.0 * MIB);
        assertThat(List.of(
                        budget.allows(BackgroundBudget.Reader.SWEEP, 0),
                        budget.allowsCached(BackgroundBudget.Reader.SWEEP),
                        budget.allows(BackgroundBudget.Reader.SAMPLES, 0)))
                .containsExactly(false, true, true);
    }

    @Test
    void anOutageLeavesNoDebt() {
        for (int i = 0; i < 100; i++) {
            Promise<Void> read = Promise.promise();
            budget.pay(BackgroundBudget.Reader.SWEEP, read::future, () -> GIB);
            time.advance(ofSeconds(8));
            read.fail("no answer");
        }
        assertThat(budget.allows(BackgroundBudget.Reader.SWEEP, 0)).isTrue();
    }

    @Test
    void noReadersTogetherEverPullMoreThanTheAllowanceFromTheFirstMinuteOn() {
        Random random = new Random(1);
        double pulled = 0;
        for (int second = 0; second < 3600; second++) {
            for (BackgroundBudget.Reader reader : BackgroundBudget.Reader.values()) {
                double price = random.nextDouble(0.1, 1)
                        * (reader.compareTo(BackgroundBudget.Reader.LOOK_BACK) < 0 ? 8 : 200)
                        * MIB;
                if (budget.allows(reader, price)) {
                    budget.charge(reader, 1, price);
                    pulled += price;
                }
            }
            assertThat(pulled).isLessThanOrEqualTo((double) Math.max(60, second) * MIB);
            time.advance(ofSeconds(1));
        }
        assertThat(pulled).isGreaterThan(2500.0 * MIB);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 20, 600})
    void theLastReaderToStartNeedNotWaitWhileTheOthersHaveReadLittle(int seconds) {
        for (BackgroundBudget.Reader reader : BackgroundBudget.Reader.values()) {
            if (reader != BackgroundBudget.Reader.SWEEP) {
                assertThat(budget.allows(reader, MIB)).isTrue();
                budget.charge(reader, 1, MIB);
            }
        }
        time.advance(ofSeconds(seconds));
        assertThat(budget.allows(BackgroundBudget.Reader.SWEEP, 4.0 * MIB)).isTrue();
    }

    @Test
    void aLargeReadWaitsForItsPriceWhileSmallOnesGoOn() {
        Map<Integer, List<Integer>> secondsByMebibytes = Map.of(200, new ArrayList<>(), 2, new ArrayList<>());
        for (int second = 0; second < 500; second++) {
            for (int mebibytes : List.of(2, 200)) {
                if (budget.allows(BackgroundBudget.Reader.SAMPLES, (double) mebibytes * MIB)) {
                    budget.charge(BackgroundBudget.Reader.SAMPLES, 1, (double) mebibytes * MIB);
                    secondsByMebibytes.get(mebibytes).add(second);
                }
            }
            time.advance(ofSeconds(1));
        }
        assertThat(secondsByMebibytes.get(200))
                .singleElement()
                .satisfies(at -> assertThat(at).isBetween(400, 415));
        assertThat(secondsByMebibytes.get(2)).startsWith(0, 1, 2, 3).hasSizeGreaterThan(120);
    }
}
