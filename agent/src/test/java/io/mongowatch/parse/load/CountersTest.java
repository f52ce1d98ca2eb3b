package io.mongowatch.parse.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.load.Vital;
import io.mongowatch.parse.Reply;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CountersTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "wiredTiger: {concurrentTransactions: %s}",
                "wiredTiger: {concurrentTransactions: %s}, queues: {ingressSessionEstablishment: {addedToQueue: 0}}",
                "queues: {execution: %s, ingressSessionEstablishment: {addedToQueue: 0}}"
            })
    void ticketsAreReadWhereEachVersionHasThem(String sections) {
        String pools = "{read: {available: 0}, write: {available: 5}}";
        Reply status = new Reply(BsonDocument.parse("{uptimeMillis: 1000, " + sections.formatted(pools) + "}"));
        assertThat(Counters.ofStatus(status).vitals()).containsEntry(Vital.TICKETS_FREE, 0.0);
    }
}
