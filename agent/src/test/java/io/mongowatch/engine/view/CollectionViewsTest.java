package io.mongowatch.engine.view;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Indexes;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.Write;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CollectionViewsTest {
    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("any", DetectorSpec.Scope.COLLECTION).build());

    private static Extremes found(Extremes.Reach reach, double sizeBytes) {
        return new Extremes(
                0,
                Facts.ORDERS,
                reach,
                100,
                List.of(new Extremes.Sized(Facts.key("{_id: 'secret" + sizeBytes + "'}"), sizeBytes)),
                Optional.of(new Extremes.LongArray("map.secret", 5)));
    }

    private CollectionView view(Observation... observations) {
        agent.emit(
                Facts.catalog(Facts.ORDERS),
                new CollectionStats(
                        agent.millis(), Facts.ORDERS, false, Map.of("a", Facts.part(1000, 10, Facts.NO_WORK))));
        agent.emit(observations);
        return agent.engine().collections(agent.after(1)).get(0);
    }

    @Test
    void whatHasNotBeenReadIsUnknownAndSaysWhy() {
        CollectionView view = view(new ReadFailure(IndexUse.class, Facts.ORDERS, "missing grant: indexStats"));
        assertThat(view.largestBytes()).isEmpty();
        assertThat(view.indexes()).isNull();
        assertThat(view.notCovered())
                .containsExactly(
                        "The largest document: not reached yet.",
                        "The longest array: not reached yet.",
                        "Indexes: missing grant: indexStats.");
    }

    @ParameterizedTest
    @CsvSource({"SAMPLE, 50, 70, ALL", "SAMPLE, 90, 90, SAMPLE", "ALL, 50, 50, ALL"})
    void aWholePassStandsUntilTheNextOrALargerDocument(
            Extremes.Reach later, double laterBytes, double shownBytes, Extremes.Reach shown) {
        CollectionView view = view(found(Extremes.Reach.ALL, 70), found(later, laterBytes));
        assertThat(view.largestBytes()).hasValue(shownBytes);
        assertThat(view.largestReach()).isEqualTo(shown);
    }

    @Test
    void aDroppedCollectionLeavesNothingToItsSuccessor() {
        view(found(Extremes.Reach.ALL, 70), new CollectionGone(Facts.ORDERS));
        assertThat(view().largest()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void redactionHidesKeysAndMapKeys(boolean redact) {
        agent.redact = redact;
        agent.restart();
        CollectionView view = view(
                found(Extremes.Reach.ALL, 70),
                Indexes.read(agent.millis(), "map.secret:1 idle; map.secrets:1; secret@x:1"));
        assertThat(view.toString().contains("secret")).isEqualTo(!redact);
        assertThat(view.indexes()).extracting(CollectionView.Index::name).doesNotHaveDuplicates();
    }

    @Test
    void aSumThatLacksSomethingSaysWhat() {
        agent.settings("namespaces: {exclude: [logs]}");
        view(Facts.catalog(Facts.ORDERS, ScriptedEngine.collection(1)));
        assertThat(agent.last().basis().leftOut())
                .containsExactly("The settings exclude logs.", "Sizes cover 1 of 2 collections.");
        assertThat(agent.last().basis().sizesPartial()).isTrue();
    }

    @Test
    void aShardThatCannotBeReadIsNamedAndKeepsItsLastSize() {
        agent.emit(new Topology(
                Topology.Kind.SHARDED,
                "8.0.0",
                Stream.of("a", "b")
                        .map(name -> new Topology.Shard(name, List.of(), Set.of(), false))
                        .toList()));
        Stream.of("stream", "members").forEach(source -> agent.blind(source, "a"));
        agent.blind("collections", "");
        view();
        assertThat(agent.last().shards())
                .extracting(row -> row.trouble() + " " + row.sizeBytes().orElse(-1))
                .containsExactly("away (a) 1000.0", " 0.0");
    }

    @Test
    void aLongerArrayInASampleReplacesThatOfAWholePass() {
        CollectionView view = view(
                found(Extremes.Reach.ALL, 70),
                new Extremes(
                        0,
                        Facts.ORDERS,
                        Extremes.Reach.SAMPLE,
                        1,
                        List.of(),
                        Optional.of(new Extremes.LongArray("a", 6))));
        assertThat(List.of(view.longestArray().length(), view.arrayReach(), view.largestReach()))
                .containsExactly(6.0, Extremes.Reach.SAMPLE, Extremes.Reach.ALL);
    }

    @Test
    void withoutTheChunkMapNoCollectionIsCalledUnshardedAndNoIndexUnused() {
        IndexUse idle = Indexes.read(agent.millis(), "a:1 idle; dropped:1 idle");
        CollectionView view = view(Facts.sharded("a", "b"), idle, new IndexNames(0, Facts.ORDERS, List.of("a_1")));
        assertThat(view.shardKey()).isNull();
        assertThat(view.indexes()).singleElement().matches(index -> !index.unused());
    }

    @Test
    void everyRemovalBeginsWithHidingAndSaysWhatAHintDoes() {
        List<CollectionView.Index> indexes = view(
                        Facts.replicaSet("a"), Indexes.read(agent.millis(), "a:1; c:1 idle; a:1 b:1; d:1 new"))
                .indexes();
        assertThat(indexes.subList(0, 2)).allSatisfy(index -> {
            assertThat(index.advice()).contains("A query that hints it fails", "hide it first");
            assertThat(index.hideCommand()).endsWith(".hideIndex(\"" + index.name() + "\")");
        });
        assertThat(indexes.subList(2, 4)).allMatch(index -> index.hideCommand().isEmpty());
        assertThat(indexes.get(3).advice()).startsWith("Too early to tell");
    }

    @Test
    void aNewIndexIsAskedFor() {
        CollectionView view =
                view(Indexes.read(agent.millis(), "a:1"), new IndexNames(0, Facts.ORDERS, List.of("a_1", "b_1")));
        assertThat(agent.sent).containsExactly(new Revisit.Indexes(Facts.ORDERS));
        assertThat(view.notCovered()).contains("Indexes: a new one has not been read yet.");
    }

    private Observation wrote(Write.Op op, int id, int bytes) {
        Key key = Facts.key("{region: 'eu', _id: " + id + "}");
        return Facts.batch(
                agent.millis(),
                "a",
                List.of(new Write(agent.millis(), Facts.ORDERS, op, key, 1, bytes, List.of(), "", 0)));
    }

    /** Document 1 is the largest, and holds the longest array. */
    private Extremes surveyed() {
        return new Extremes(
                agent.millis(),
                Facts.ORDERS,
                Extremes.Reach.ALL,
                2,
                List.of(new Extremes.Sized(Facts.key("{_id: 1}"), 900), new Extremes.Sized(Facts.key("{_id: 2}"), 70)),
                Optional.of(new Extremes.LongArray("items", 50, Facts.key("{_id: 1}"), false)));
    }

    @Test
    void aDeleteAndAnInsertChangeTheLargestDocumentAtOnce() {
        CollectionView afterDelete = view(surveyed(), wrote(Write.Op.DELETE, 1, 0));
        assertThat(afterDelete.largestBytes()).hasValue(70);
        assertThat(afterDelete.longestArray()).isNull();
        CollectionView afterInsert = view(wrote(Write.Op.INSERT, 3, 5000));
        assertThat(afterInsert.largestBytes()).hasValue(5000);
        assertThat(afterInsert.details().largestAt())
                .isAfter(afterDelete.details().largestAt());
    }

    @Test
    void anUpdatedDocumentIsMeasuredAgainAndAShorterArrayIsOnlyALowerBound() {
        view(surveyed(), wrote(Write.Op.UPDATE, 1, 10), wrote(Write.Op.UPDATE, 1, 10));
        Key id = Facts.key("{_id: 1}");
        Revisit.Documents asked = new Revisit.Documents(Facts.ORDERS, List.of(id));
        assertThat(agent.sent).containsExactly(asked);
        CollectionView view = view(new Revisit.Measured(
                agent.millis(),
                asked,
                List.of(new Extremes.Sized(id, 80)),
                new Extremes.LongArray("items", 2, id, false)));
        assertThat(view.largestBytes()).hasValue(80);
        assertThat(List.of(view.longestArray().length(), view.arrayReach())).containsExactly(2.0, Extremes.Reach.PART);
    }

    @Test
    void aPassThatBeganBeforeADeleteDoesNotBringTheDocumentBack() {
        assertThat(view(surveyed(), wrote(Write.Op.DELETE, 1, 0), surveyed()).largestBytes())
                .hasValue(70);
    }

    @Test
    void applicationsAreSummedOverAllTheirShapes() {
        List<TopShapes.Total> totals = Stream.concat(
                        IntStream.range(0, 16)
                                .mapToObj(i -> new TopShapes.Total(Facts.ORDERS, "shape " + i, "many", 1 / 32.0)),
                        Stream.of(new TopShapes.Total(Facts.ORDERS, "one", "single", 0.25)))
                .toList();
        assertThat(view(new TopShapes(List.of(), totals)).details().applications())
                .containsExactly(
                        new CollectionView.Application("many", 0.5), new CollectionView.Application("single", 0.25));
    }

    @Test
    void aViewIsKnownAsOne() {
        agent.emit(new Catalog(Map.of(), false, true, Set.of(), Set.of(), Set.of(Facts.ORDERS)));
        assertThat(agent.engine().collections(agent.after(1)))
                .extracting(view -> view.details().type())
                .containsExactly(CollectionView.Type.VIEW);
    }

    @ParameterizedTest
    @CsvSource({"3, 1, 0", "18, 6, 0", "253, 1, 50", "300, 250, -1"})
    void theAgentsOwnQueriesAreNotCountedAsReads(double reads, int ownQueries, double perSecond) {
        CollectionStats before = new CollectionStats(
                agent.millis(), Facts.ORDERS, false, Map.of("a", Facts.part(1000, 10, Facts.NO_WORK)));
        Work done = new Work(reads, 0, 0, 0, Facts.NO_WORK.cursors());
        CollectionStats after = new CollectionStats(
                agent.millis() + 5000, Facts.ORDERS, false, Map.of("a", Facts.part(1000, 10, done)));
        agent.emit(CollectionWork.between(null, before).orElseThrow());
        IntStream.range(0, ownQueries).forEach(query -> agent.emit(new OwnRead(Facts.ORDERS)));
        CollectionView view = view(after, CollectionWork.between(before, after).orElseThrow());
        assertThat(view.details().readsPerSecond().orElse(-1)).isEqualTo(perSecond);
    }
}
