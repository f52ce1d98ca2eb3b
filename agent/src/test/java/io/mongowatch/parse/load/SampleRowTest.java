package io.mongowatch.parse.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.parse.Reply;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SampleRowTest {
    @ParameterizedTest
    @CsvSource({
        "fsyncLockW, fsyncLock",
        "migrateThr, migration",
        "InitialSyn, initial sync",
        "ReplWriter, a job of the server"
    })
    void aThreadThatHoldsALockIsCalledWhatItIs(String job, String name) {
        SampleRow row = SampleRow.of(
                new Reply(BsonDocument.parse("{job: '%s', ns: '', hold: 'EXCLUSIVE_LOCK'}".formatted(job))));
        assertThat(row.holder(namespace -> true).orElseThrow().activity().shape())
                .isEqualTo(name);
    }
}
