package io.mongowatch.source.write.changestream;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.parse.write.Sampling;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchSizeTest {
    private static final long BUDGET = 6 << 20;

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "one stream, 1, 1024, 1, 4000, false",
        "six shards, 6, 1024, 1, 1023, false",
        "six shards with long keys, 6, 32768, 1, 31, false",
        "six shards with keys of a megabyte, 6, 2621440, 1, 1, true",
        "the most streams, 500, 1024, 1, 11, false",
        "the most streams with long keys, 500, 32768, 1, 191, true",
        "steep sampling, 1, 1024, 127, 251, false"
    })
    void plansForEveryEventToBeAtTheLimit(String name, int streams, int limit, int oneIn, int events, boolean inTurn) {
        BatchSize size = BatchSize.of(BUDGET, streams, limit, new Sampling(oneIn, Set.of()));
        assertThat(size).isEqualTo(new BatchSize(events, inTurn));
        assertThat((size.events() + 1L) * limit * (inTurn ? 1 : streams)).isLessThanOrEqualTo(BUDGET);
    }
}
