package io.mongowatch.mongo;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadOnlyTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{insert: 'a'}",
                "{killOp: 1}",
                "{aggregate: 'a', pipeline: [{$match: {}}, {$out: 'b'}]}",
                "{aggregate: 'a', pipeline: [{$merge: 'b'}]}"
            })
    void aCommandThatCouldWriteIsNeverSent(String command) {
        assertThatThrownBy(() -> ReadOnly.check(BsonDocument.parse(command)))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
