package io.mongowatch.parse.member;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.parse.Reply;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SetStatusTest {
    private static final Reply STATUS = new Reply(BsonDocument.parse("""
            {term: 3, writeMajorityCount: 2, members: [
              {name: 'a:1', self: true, health: 1, stateStr: 'PRIMARY', configVersion: 4},
              {name: 'a:2', health: 1, stateStr: 'RECOVERING'}, {name: 'a:3', health: 1, stateStr: 'ARBITER'}]}"""));
    private static final Reply CONFIG = new Reply(BsonDocument.parse("""
            {config: {version: 4, members: [
              {host: 'a:1', horizons: {outside: 'x:1'}}, {host: 'a:2', horizons: {outside: 'x:2'}},
              {host: 'a:3', horizons: {outside: 'x:3'}, arbiterOnly: true}]}}"""));

    @ParameterizedTest
    @ValueSource(strings = {"a", "x"})
    void membersHaveTheNamesOfTheClientsHorizon(String host) {
        SetStatus status = new SetStatus(STATUS, CONFIG, List.of(host + ":2"));
        assertThat(status.members()).extracting(SetStatus.Member::name).containsExactly(host + ":1", host + ":2");
        assertThat(status.leadership(0, new ShardId("a")).orElseThrow().primary())
                .isEqualTo(host + ":1");
    }

    @Test
    void aMemberInMaintenanceIsNotUpButCountsTowardTheMajority() {
        ReplicaStatus status = new SetStatus(STATUS, CONFIG, List.of()).replicaStatus(0, new ShardId("a"));
        assertThat(status.members()).extracting(ReplicaStatus.Member::up).containsExactly(true, false);
        assertThat(status.writeMajority()).isTrue();
    }

    @Test
    void aConfigurationIsCurrentOnlyAtTheVersionThatTheStatusNames() {
        assertThat(SetStatus.isCurrent(CONFIG, STATUS)).isTrue();
        assertThat(SetStatus.isCurrent(Reply.EMPTY, STATUS)).isFalse();
        assertThat(SetStatus.isCurrent(new Reply(BsonDocument.parse("{config: {version: 3}}")), STATUS))
                .isFalse();
    }
}
