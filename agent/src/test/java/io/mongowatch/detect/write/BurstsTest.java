package io.mongowatch.detect.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.BsonKey;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BurstsTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private final Bursts bursts = new Bursts();
    private final List<Burst> ended = new ArrayList<>();
    private long now = 1_000_000;

    private void feed(int seconds, int perSecond) {
        for (int i = 0; i < seconds; i++) {
            List<Write> writes = IntStream.range(0, 100)
                    .mapToObj(part -> new Write(
                            now + part * 10L,
                            ORDERS,
                            Write.Op.UPDATE,
                            BsonKey.parse("{}"),
                            perSecond / 100,
                            8,
                            List.of("title"),
                            "title",
                            8))
                    .toList();
            now += 1000;
            bursts.observe(new WriteBatch("s", "s", writes, now, 0, 1));
            bursts.advance().stream().filter(burst -> burst.ended).forEach(ended::add);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 200, 2000})
    void aBurstIsCountedWithoutTheTrafficBeneathIt(int usual) {
        feed(60, usual);
        feed(5, usual + 20_000);
        feed(10, usual);
        assertThat(ended)
                .singleElement()
                .satisfies(burst -> assertThat(burst.documents()).isCloseTo(100_000, withinPercentage(2)));
    }

    @Test
    void aLastingRiseBecomesTheUsualRate() {
        feed(60, 5000);
        feed(10, 0);
        assertThat(ended).isEmpty();
    }

    @Test
    void anUpdateManyThatMerelyCoincidesDoesNotExplainSteadyTraffic() {
        feed(2, 1000);
        bursts.observe(new Operations(now, List.of(new Operations.Operation(ORDERS, "update", true, "1", "app", 0.5))));
        assertThat(bursts.advance()).singleElement().matches(burst -> burst.operation != null);
        bursts.observe(new Operations(now, List.of()));
        feed(30, 1000);
        assertThat(bursts.advance()).isEmpty();
    }

    @Test
    void anOperationThatPausesIsStillOneBurst() {
        feed(2, 20_000);
        bursts.observe(new Operations(now, List.of(new Operations.Operation(ORDERS, "update", true, "1", "app", 2))));
        feed(8, 0);
        feed(3, 20_000);
        bursts.observe(new Operations(now, List.of()));
        feed(10, 0);
        assertThat(ended).extracting(Burst::documents).containsExactly(100_000.0);
    }

    @Test
    void aGapForgetsTheBurst() {
        feed(3, 20_000);
        bursts.observe(new Gap("s", Gap.Reason.HISTORY_LOST));
        feed(10, 0);
        assertThat(ended).isEmpty();
    }
}
