package io.mongowatch.parse.member;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.OptionalDouble;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemberParserTest {
    private static MemberStatus parse(String status) {
        return MemberParser.parse(0, new MemberId("s", "m"), new Reply(BsonDocument.parse(status)), Reply.EMPTY);
    }

    @Test
    void aMissingFieldIsUnknownAndNeverZero() {
        MemberStatus status = parse("{version: '99.0'}");
        assertThat(List.of(
                        status.historyStoreBytes(),
                        status.files().open(),
                        status.load().operations(),
                        status.memory().residentBytes()))
                .allMatch(OptionalDouble::isEmpty);
        assertThat(status.oplog()).isEmpty();
    }

    @Test
    void theLiveSizeOfTheHistoryStoreBeatsItsFileSize() {
        assertThat(parse("""
                {wiredTiger: {cache: {'history store table on-disk size': 300},
                  historyStorageStats: {'block-manager': {'checkpoint size': 4}}}}""").historyStoreBytes()).hasValue(4);
    }

    @ParameterizedTest
    @CsvSource({"isWritablePrimary, true", "isWritablePrimary, false", "ismaster, true", "ismaster, false"})
    void aPrimaryIsKnownByEitherName(String name, boolean primary) {
        Reply status = new Reply(BsonDocument.parse("{repl: {" + name + ": " + primary + "}}"));
        assertThat(MemberParser.isPrimary(status)).isEqualTo(primary);
    }
}
