package io.mongowatch.source.member;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.source.FakeCluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoutePollTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final ReplicaSet set = cluster.shard("a");
    private final RoutePoll poll = new RoutePoll(cluster.engine, cluster.servers);

    private ShardRoute read() {
        cluster.forgetObservations();
        cluster.finish(poll.read());
        return cluster.observed(ShardRoute.class).get(0);
    }

    @ParameterizedTest
    @CsvSource({"15, 15", "600, 0"})
    void anOutageCountsFromWhenTheAgentLostThePrimaryOnlyIfThatWasJustBefore(int agentLostSecondsAgo, int counted) {
        set.primaryAnswered(false, cluster.time.millis());
        cluster.time.advance(ofSeconds(agentLostSecondsAgo));
        cluster.router
                .on("connPoolStats")
                .answer("{replicaSets: {rs0: {hosts: [{addr: 'a:1', ok: false}, {addr: 'a:2', ok: true}]}}}");
        ShardRoute first = read();
        assertThat((first.atMillis() - first.lostMillis().orElseThrow()) / 1000).isEqualTo(counted);
        assertThat(first.answering()).isOne();
        cluster.time.advance(ofSeconds(30));
        assertThat(read().lostMillis()).isEqualTo(first.lostMillis());

        cluster.router
                .on("connPoolStats")
                .answer("{replicaSets: {rs0: {hosts: [{addr: 'a:1', ok: true, ismaster: true}]}}}");
        assertThat(read().lostMillis()).isEmpty();
    }

    @Test
    void aRouterThatCannotCheckTheLoginHasLostTheConfigServersButOneThatIsAwayProvesNothing() {
        assertThat(cluster.finish(poll.read()).failed()).isTrue();
        cluster.router.on("connPoolStats").fail(133);
        ShardRoute route = read();
        assertThat(route.subject().shard()).isEqualTo("config");
        assertThat(route.lostMillis()).isPresent();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRouterThatHangsAfterLosingTheConfigServersKeepsThemLostWhileTheyDoNotAnswerTheAgent(boolean answering) {
        ReplicaSet config = cluster.shard("config");
        cluster.servers.configHosts(List.of("c:1"));
        cluster.router.on("connPoolStats").once().answer("{replicaSets: {cfg: {hosts: [{addr: 'c:1', ok: false}]}}}");
        read();
        config.primaryAnswered(answering, cluster.time.millis());
        assertThat(cluster.finish(poll.read()).failed()).isEqualTo(answering);
    }
}
