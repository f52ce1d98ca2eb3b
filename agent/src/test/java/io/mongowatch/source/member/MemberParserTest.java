package io.mongowatch.source.member;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.mongo.Reply;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;

class MemberParserTest {
    private static MemberStatus parse(String status) {
        return MemberParser.parse(0, "s", "m", new Reply(BsonDocument.parse(status)), Reply.EMPTY, Reply.EMPTY);
    }

    @Test
    void aMissingFieldIsUnknownAndNeverZero() {
        MemberStatus status = parse("{version: '99.0'}");
        assertThat(List.of(
                        status.historyStoreBytes(),
                        status.files().openLimit(),
                        status.oplog().windowSeconds(),
                        status.memory().residentBytes()))
                .allMatch(value -> value.isNaN());
    }

    @Test
    void theLiveSizeOfTheHistoryStoreBeatsItsFileSize() {
        assertThat(parse(
                                "{wiredTiger: {cache: {'history store table on-disk size': 300}, historyStorageStats: {'block-manager': {'checkpoint size': 4}}}}")
                        .historyStoreBytes())
                .isEqualTo(4);
    }
}
