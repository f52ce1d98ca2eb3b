package io.mongowatch.schedule;

import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Allowance;
import io.mongowatch.source.FakeTime;
import io.vertx.core.Promise;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackgroundBudgetTest {
    private final FakeTime time = new FakeTime();
    private final BackgroundBudget budget = new BackgroundBudget(time, () -> new Allowance(50, 0.05, MIB));

    /** Has the readers read whenever they may, for an hour, and returns how often each did. */
    private List<Integer> reads(long millisEach, double bytesEach, BackgroundBudget.Reader... readers) {
        int[] counts = new int[readers.length];
        for (int second = 0; second < 3600; second++) {
            for (int i = 0; i < readers.length; i++) {
                if (budget.allows(readers[i], bytesEach == 0)) {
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
        assertThat(reads(1, 4.0 * MIB, BackgroundBudget.Reader.SWEEP).get(0)).isBetween(900, 903);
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
                        budget.allows(BackgroundBudget.Reader.SWEEP, false),
                        budget.allows(BackgroundBudget.Reader.SWEEP, true),
                        budget.allows(BackgroundBudget.Reader.SAMPLES, false)))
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
        assertThat(budget.allows(BackgroundBudget.Reader.SWEEP, false)).isTrue();
    }
}
