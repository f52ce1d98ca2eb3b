package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Candidate;
import io.mongowatch.model.Identity;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RivalSearchTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "another agent at work, mine, other:1, theirs, 0, 1000, true",
        "another agent that died, mine, other:1, theirs, 0, 15000, false",
        "its dead self under another name, mine, old-pod:1, mine, 0, 1000, false",
        "its dead self whose last read ended late, mine, old-pod:1, mine, 5000, 3000, false",
        "its dead self without a state directory, '', self:1, '', 0, 1000, false",
        "another agent without a state directory, '', other:1, '', 0, 1000, true",
        "a live copy of its state directory, mine, other:1, mine, 5000, 500, true",
        "a dead agent on a server whose clock stepped back, mine, other:1, theirs, 0, -300000, false"
    })
    void countsOnlyLiveAgentsOtherThanItself(
            String name,
            String ownStateId,
            String otherName,
            String otherStateId,
            long runningMillis,
            long idleMillis,
            boolean rival) {
        FakeCluster cluster = new FakeCluster();
        RivalSearch search = new RivalSearch(cluster.engine, cluster.mongo);
        Candidate other = new Candidate("shop", "2", new Identity(otherName, otherStateId), 7, false, false);
        cluster.router
                .on("$currentOp")
                .rows(command -> List.of(
                        doc("_id", RivalSearch.comment(other).getDocument("mongowatch"), "idleMillis", idleMillis)));
        cluster.time.advance(Duration.ofMillis(runningMillis));
        Candidate self = new Candidate("shop", "1", new Identity("self:1", ownStateId), 0, false, false);
        assertThat(cluster.finish(search.find(self)).result()).isEqualTo(rival ? List.of(other) : List.of());
    }

    private static final Candidate SELF = new Candidate("shop", "1", new Identity("self:1", ""), 0, false, false);
    private static final Candidate WATCHER = new Candidate("shop", "2", new Identity("other:1", ""), 7, false, false);

    @Test
    void whileAShardIsDeadTheWatcherIsFoundOnTheOthersAndMissedWhenItDies() {
        FakeCluster cluster = new FakeCluster().sharded("a", "b");
        RivalSearch search = new RivalSearch(cluster.engine, cluster.mongo);
        cluster.router.on("$currentOp").fail(50);
        cluster.member("b:1")
                .on("$currentOp")
                .rows(command ->
                        List.of(doc("_id", RivalSearch.comment(WATCHER).getDocument("mongowatch"), "idleMillis", 500)));
        cluster.time.advance(Duration.ofMinutes(5));
        assertThat(cluster.finish(search.find(SELF)).result()).containsExactly(WATCHER);

        cluster.member("b:1").on("$currentOp").rows();
        cluster.time.advance(Duration.ofSeconds(15));
        assertThat(cluster.finish(search.find(SELF)).failed())
                .as("an election may have ended its cursors")
                .isTrue();
        cluster.time.advance(Duration.ofSeconds(5));
        assertThat(cluster.finish(search.find(SELF)).result()).isEmpty();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "no shard answers, true, 133, false, true",
        "its own mongos is away, true, -1, true, false",
        "its login is refused, true, 18, true, false",
        "the replica set has no primary, false, -1, true, true",
        "it is cut off from the replica set, false, -1, false, false"
    })
    void withoutEvidenceOfAWatcherItTakesOverOnlyIfItCouldWatch(
            String name, boolean sharded, int routerError, boolean memberAnswers, boolean takesOver) {
        FakeCluster cluster = sharded ? new FakeCluster().sharded("a") : new FakeCluster().replicaSet("a", "a:1");
        RivalSearch search = new RivalSearch(cluster.engine, cluster.mongo);
        cluster.router.on("$currentOp").fail(routerError);
        if (memberAnswers) {
            cluster.member("a:1").on("$currentOp").rows();
        }
        cluster.time.advance(Duration.ofSeconds(20));
        assertThat(cluster.finish(search.find(SELF)).succeeded()).isEqualTo(takesOver);
    }
}
