package io.mongowatch.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What a detector reads through its {@link Assessment}, with the engine as its host. */
class AssessmentTest {
    private static final MemberId MEMBER = new MemberId("a", "a:1");
    private static final Namespace OTHER = ScriptedEngine.collection(1);

    private final ScriptedEngine agent = new ScriptedEngine(ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION)
            .uses(Catalog.class, CollectionStats.class, Roster.class, ShardingMap.class)
            .build());
    private final Set<Subject> visited = new HashSet<>();

    private Verdict visit(Subject subject) {
        visited.add(subject);
        return Verdict.CLEAR;
    }

    private void reads(Class<? extends Fact> kind, Subject subject) {
        agent.scripts.put(
                "k",
                assessment ->
                        assessment.judge(subject, assessment.read(kind, subject).judge(fact -> Verdict.CLEAR)));
    }

    @Test
    void aFactAboutAServerIsAwaitedForHalfAMinute() {
        reads(Roster.class, new ShardId("a"));
        assertThat(agent.statusAfter(29).reason()).isEqualTo("a: not read yet");
        assertThat(agent.statusAfter(1).reason()).isEqualTo("a: no recent answer");
        agent.emit(Facts.roster(MEMBER));
        agent.blind("members", "b");
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        agent.silent.add("members");
        assertThat(agent.statusAfter(11).reason()).isEqualTo("a: members: no answer in time (a)");
    }

    @Test
    void aCollectionPastTheMemoryLimitIsSaidToBe() {
        agent.heapBytes = 1;
        agent.restart();
        agent.emit(new CollectionStats(0, Facts.ORDERS, false, Map.of()));
        reads(CollectionStats.class, Facts.ORDERS);
        assertThat(agent.statusAfter(10).reason())
                .isEqualTo("shop.orders: past the memory limit for collections' statistics");
    }

    @Test
    void theMembersOfEveryShardAndOfTheConfigServersAreJudged() {
        MemberId config = new MemberId("config", "c:1");
        agent.emit(Facts.sharded("a"), Facts.roster(config), new Roster(new ShardId("a"), Set.of(MEMBER), false));
        agent.scripts.put("k", assessment -> Each.member(assessment, this::visit));
        assertThat(agent.statusAfter(10).reason()).isEqualTo("a: its hidden members, if it has any, are not known");
        assertThat(visited).containsExactlyInAnyOrder(MEMBER, config);
    }

    @Test
    void onlyTheCoveredCollectionsAreJudgedAndACutListIsPartial() {
        agent.emit(new Catalog(Facts.catalog(Facts.ORDERS, OTHER).collections(), true, true, Set.of(), Set.of()));
        agent.reload(
                List.of(),
                List.of(new Tuning.Rule(new NamespacePattern("tenants"), "k", Tuning.ENABLED, 0)),
                List.of());
        agent.scripts.put("k", assessment -> Each.collection(assessment, this::visit));
        assertThat(agent.statusAfter(10).reason())
                .isEqualTo("the cluster: some collections are past the limit on those polled");
        assertThat(visited).containsExactly(Facts.ORDERS);
    }

    @Test
    void aCollectionThatIsNoLongerShardedIsClear() {
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        agent.after(10);
        agent.scripts.put(
                "k", assessment -> Each.shardedCollection(assessment, collection -> visit(collection.namespace())));
        assertThat(agent.after(30).findings()).hasSize(1);
        agent.emit(new ShardingMap(Map.of(
                OTHER,
                new ShardedCollection(
                        OTHER, List.of(), "", 1, true, List.of(), Map.of(), List.of(), List.of(), true))));
        assertThat(agent.stateAfter(15)).isEqualTo(CheckStatus.State.FINE);
        assertThat(visited).containsExactly(OTHER);
    }

    @Test
    void aDocumentWithAnOpenFindingIsJudgedAlthoughItIsNotChosen() {
        DocumentId open = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));
        DocumentId chosen = new DocumentId(Facts.ORDERS, Facts.key("{_id: 2}"));
        agent.fires("k", open, Severity.WARNING);
        agent.after(10);
        agent.scripts.put("k", assessment -> Each.document(assessment, Set.of(chosen), this::visit));
        assertThat(agent.stateAfter(15)).isEqualTo(CheckStatus.State.FINE);
        assertThat(visited).containsExactlyInAnyOrder(open, chosen);
    }

    @Test
    void aDetectorReadsItsSettingsByCollectionAndTheTime() {
        Threshold threshold = new Threshold("limit", Unit.COUNT, 5, "");
        agent.reload(List.of(), List.of(new Tuning.Rule(new NamespacePattern("shop"), "k", "limit", 9)), List.of());
        long start = agent.millis();
        agent.after(2);
        List<Double> read = new ArrayList<>();
        agent.scripts.put(
                "k",
                assessment -> read.addAll(List.of(
                        assessment.limit(threshold),
                        assessment.limit(threshold, Facts.ORDERS),
                        assessment.secondsSince(start - 500),
                        assessment.runningSeconds())));
        agent.after(1);
        assertThat(read).containsExactly(5.0, 9.0, 3.5, 3.0);
    }
}
