package io.mongowatch.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.IndexUse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
                List.of(new Extremes.Sized(Facts.key("{_id: 'secret'}"), sizeBytes)),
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
                new IndexUse(
                        Facts.ORDERS,
                        List.of(new IndexUse.Index(
                                "map.secret_1", List.of(new IndexUse.Field("map.secret", "1")), Set.of(), "", 0, 1))));
        assertThat(view.toString().split("secret", -1)).hasSize(redact ? 1 : 5);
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
        IndexUse idle = new IndexUse(
                Facts.ORDERS,
                Stream.of("a_1", "dropped_1")
                        .map(name ->
                                new IndexUse.Index(name, List.of(new IndexUse.Field("a", "1")), Set.of(), "", 0, 1))
                        .toList());
        CollectionView view = view(Facts.sharded("a", "b"), idle, new IndexNames(0, Facts.ORDERS, List.of("a_1")));
        assertThat(view.shardKey()).isNull();
        assertThat(view.indexes()).singleElement().matches(index -> !index.unused());
    }
}
