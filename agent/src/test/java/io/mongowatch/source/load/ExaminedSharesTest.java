package io.mongowatch.source.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.load.SampleRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExaminedSharesTest {
    /** The member examines a million keys in a second, in which ten runs of 100 ms are all that samples show. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "query   | find: 'c', filter: {a: /x/}                   |     40 | 1000000 |     40",
                "query   | find: 'c', filter: {a: /x/}                   | 201010 |  800000 |   1010",
                "query   | find: 'c', skip: 90000, limit: 500            | 205000 |  800000 |   5000",
                "getmore | find: 'c', filter: {a: /x/}                   | 200000 | 1000000 | 200000",
                "query   | find: 'c', filter: {a: /x/}, batchSize: 50000 | 200000 | 1000000 | 200000",
                "command | aggregate: 'c', pipeline: [{$match: {a: /x/}}], cursor: {batchSize: 50000}"
                        + " | 200000 | 1000000 | 200000"
            })
    void aWalkIsNotCreditedWithMoreThanItsBatchesHold(
            String op, String command, double returned, double examined, double found) {
        SampleRow row = SampleRow.of(new Reply(BsonDocument.parse("{ns: 'shop.c', op: '" + op
                + "', planSummary: 'IXSCAN { a: 1 }', state: 'running', count: 1, micros: 50000, allMicros: 50000,"
                + " brief: {" + command + "}}")));
        ExaminedShares shares = new ExaminedShares();
        shares.ran(1);
        shares.caught(row.run().orElseThrow(), row.cost(1), true);
        Map<Vital, Double> vitals = Map.of(Vital.KEYS_EXAMINED, 1e6, Vital.DOCUMENTS_RETURNED, returned);
        List<TopShapes.Logged> parts = new ArrayList<>();
        shares.share(
                new MemberWork(0, new MemberId("a", "a:1"), true, 1, false, vitals, Map.of()),
                (run, part) -> parts.add(part));
        assertThat(parts).containsExactly(new TopShapes.Logged(0, examined, found));
    }
}
