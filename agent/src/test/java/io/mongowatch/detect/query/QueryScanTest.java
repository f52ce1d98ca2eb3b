package io.mongowatch.detect.query;

import static io.mongowatch.detect.Facts.ORDERS;
import static io.mongowatch.detect.query.ScannedCollection.BACKUP;
import static io.mongowatch.detect.query.ScannedCollection.POLL;
import static io.mongowatch.detect.query.ScannedCollection.READ;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.Indexes;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryScanTest extends DetectorTable {
    private static final Plan BY_STATUS = Plan.along(List.of(new Index.Field("status", "1")));
    private static final Shape RECENT = ScannedCollection.shape(
            Shape.Verb.FIND,
            "find …",
            List.of("status", "user_id"),
            List.of(new Shape.Order("created", false)),
            List.of("total"));

    private final ScannedCollection orders = new ScannedCollection(rig);
    private String indexes = "";
    private Set<String> arrays = Set.of();
    private long scannedMillis;

    QueryScanTest() {
        super(QueryScan::new, new Timing(31, 8, 30, 40, 150));
    }

    @Override
    protected void play(boolean faulty) {
        scannedMillis = faulty ? rig.millis() : scannedMillis;
        TopShapes.Use[] seen = rig.millis() - scannedMillis < 120_000
                ? new TopShapes.Use[] {orders.caught(READ, Plan.COLLECTION_SCAN, 2)}
                : new TopShapes.Use[0];
        orders.second(10, 0, faulty ? 200_020 : 20, faulty ? 10 : 0, seen);
    }

    @Override
    protected Observation answer(Probe probe) {
        return probe instanceof IndexCheck check
                ? new IndexCheck.Found(
                        rig.millis(),
                        check,
                        Optional.of(Indexes.read(rig.millis(), indexes)),
                        Optional.of(new IndexCheck.Sample(300, arrays, Set.copyOf(check.paths()))))
                : null;
    }

    private void wrongIndex(Shape shape) {
        rig.run(40, () -> orders.second(10, 0, 100_000, 0, orders.logged(shape, BY_STATUS, 50, 10_000, 5)));
    }

    @Test
    void itNamesTheShapeTheApplicationAndBothIndexes() {
        rig.emit(new IndexNames(rig.millis(), ORDERS, List.of("_id_", "note_1", "user_id_1")));
        rig.emit(new IndexNames(rig.millis(), ORDERS, List.of("_id_")));
        faulty(41);
        assertThat(rig.finding().summary())
                .isEqualTo("Reads of shop.orders examine about 200,000 documents a second, by scanning the "
                        + "collection; the worst is find {user_id: ?} from api. The index user_id_1 was "
                        + "dropped.");
        assertThat(rig.evidence())
                .containsEntry("suggested_index", "{\"user_id\": 1}")
                .containsEntry("examined_per_read", "20,000")
                .containsEntry("user", "shop@admin");
        assertThat(rig.finding().remedy())
                .startsWith("Create this index: "
                        + "db.getSiblingDB(\"shop\").getCollection(\"orders\").createIndex({\"user_id\": 1}). ");
        assertThat(rig.finding().course().alerts()).isEqualTo(AlertRule.WHEN_LASTING);
    }

    @Test
    void aLightScanIsListedAndNeverAlerts() {
        rig.run(60, () -> orders.second(1, 0, 20_000, 1, orders.caught(READ, Plan.COLLECTION_SCAN, 2)));
        assertThat(rig.finding().course().alerts()).isEqualTo(AlertRule.NEVER);
    }

    @Test
    void theIndexHasEqualitiesThenTheSortThenRangesAndExtendsOneThatExists() {
        indexes = "user_id:1";
        wrongIndex(RECENT);
        assertThat(rig.evidence())
                .containsEntry("suggested_index", "{\"user_id\": 1, \"status\": 1, \"created\": -1, \"total\": 1}")
                .containsEntry("extends_index", "user_id_1");
        assertThat(rig.finding().remedy()).contains("A query that hints it fails", "hide it first");
    }

    @Test
    void anIndexThatExistsIsNotSuggestedAgain() {
        indexes = "user_id:1 at:1 HIDDEN";
        wrongIndex(READ);
        assertThat(rig.evidence())
                .containsEntry("unused_index", "user_id_1_at_1")
                .doesNotContainKey("suggested_index");
        assertThat(rig.finding().remedy()).startsWith("Unhide the index user_id_1_at_1");
    }

    @ParameterizedTest
    @CsvSource({"user_id, '{\"user_id\": 1, \"status\": 1', false", "region, '{\"status\": 1, \"user_id\": 1', true"})
    void theShardKeyComesFirstOrItsLackIsSaid(String key, String start, boolean scatters) {
        rig.emit(new ShardingMap(Map.of(
                ORDERS,
                new ShardedCollection(
                        ORDERS, List.of(key), "", 1, true, List.of(), Map.of(), List.of(), List.of(), true))));
        wrongIndex(RECENT);
        assertThat(rig.evidence().get("suggested_index")).startsWith(start);
        assertThat(rig.finding().remedy().contains("every shard")).isEqualTo(scatters);
    }

    @ParameterizedTest
    @ValueSource(strings = {"small", "report", "backup", "export", "fitting", "writes"})
    void lookAlikesAreFine(String which) {
        orders.documents = which.equals("small") ? 9999 : 1e6;
        rig.run(100, () -> {
            switch (which) {
                case "small" -> orders.second(50, 0, 500_000, 50, orders.caught(READ, Plan.COLLECTION_SCAN, 9));
                case "report" ->
                    orders.second(
                            0.2,
                            0,
                            1e6,
                            rig.second() == 9 ? 1 : 0,
                            orders.logged(READ, Plan.COLLECTION_SCAN, 1, 9e7, 10));
                case "backup" -> orders.second(1, 0, 1e6, 1, orders.caught(BACKUP, Plan.COLLECTION_SCAN, 50));
                case "export" -> orders.second(1, 0, 1e6, 1, orders.logged(READ, Plan.COLLECTION_SCAN, 50, 1e6, 4e5));
                case "fitting" ->
                    orders.second(
                            10,
                            0,
                            1e6,
                            0,
                            orders.logged(READ, Plan.along(List.of(new Index.Field("user_id", "1"))), 50, 1e5, 1));
                default -> orders.second(1, 10, 1e6, 10, orders.caught(POLL, Plan.COLLECTION_SCAN, 50));
            }
        });
        assertThat(rig.state()).as("%s", rig.status()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void scansThatAreNeverCaughtAreUnknownAndSoughtLessAndLess() {
        rig.run(600, () -> orders.second(10, 0, 200_000, 10));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.asked(Probe.SampleOperations.class)).hasSizeBetween(13, 17);
    }

    @Test
    void aMapKeyStaysOutOfTheSummaryAndGoesWithRedaction() {
        wrongIndex(ScannedCollection.shape(
                Shape.Verb.FIND, "find {\"likes.alice\": ?}", List.of("likes.alice"), List.of(), List.of()));
        assertThat(rig.finding().summary()).contains("find {\"likes.*\": ?}");
        assertThat(rig.evidence().toString()).contains("alice");
        assertThat(rig.finding().redacted().toString()).doesNotContain("alice");
    }

    @Test
    void aRareScanIsNotChargedWithTheWorkOfHealthyReads() {
        orders.documents = 200_000;
        rig.run(
                130,
                () -> orders.second(
                        2000,
                        0,
                        210_000,
                        rig.every(30) ? 1 : 0,
                        new TopShapes.Use(
                                READ,
                                Plan.COLLECTION_SCAN,
                                "api",
                                "",
                                1,
                                1,
                                4,
                                90,
                                new TopShapes.Logged(4, 800_000, 4),
                                rig.millis())));
        assertThat(rig.finding().get(Scans.EXAMINED_RATE).orElseThrow()).isBetween(5000.0, 9000.0);
    }

    @Test
    void oneLongReportBesideBackupsIsNotTakenForTheirScans() {
        rig.run(
                100,
                () -> orders.second(
                        1,
                        0,
                        20_000,
                        1,
                        new TopShapes.Use(
                                READ,
                                Plan.COLLECTION_SCAN,
                                "bi",
                                "",
                                rig.second(),
                                rig.second(),
                                1,
                                0,
                                TopShapes.Logged.NONE,
                                rig.millis())));
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aFindingStaysWhileTheWorkGoesOnAndNothingIsCaught() {
        wrongIndex(READ);
        rig.run(300, () -> orders.second(10, 0, 100_000, 0));
        assertThat(rig.findings()).hasSize(1);
    }

    private static Shape with(Shape shape, Shape.Terms terms) {
        return new Shape(
                ORDERS,
                shape.verb(),
                shape.text(),
                shape.equality(),
                shape.sort(),
                shape.range(),
                shape.filtered(),
                List.of(),
                terms);
    }

    @ParameterizedTest
    @CsvSource({
        "status:1 user_id:1 created:-1, true",
        "status:1 user_id:-1 created:-1, true",
        "status:1 user_id:1 created:1, false",
        "status:hashed, false",
        "status:1 PARTIAL, false",
        "status:1 SPARSE, false",
        "status:1 UNIQUE, false",
        "status:1 HINTED, false",
        "status:1 french, false",
        "status:1 patchy, false"
    })
    void anIndexIsExtendedOnlyIfTheNewOneDoesAllThatItDoes(String existing, boolean extended) {
        indexes = existing;
        wrongIndex(RECENT);
        assertThat(rig.evidence()).containsKey("suggested_index");
        assertThat(rig.evidence().containsKey("extends_index")).isEqualTo(extended);
    }

    @Test
    void theQuerysCollationIsTheIndexsAndItsNameIsFree() {
        indexes = "user_id:1";
        Collation caseless = new Collation(Map.of("locale", "\"en\"", "strength", "2"));
        wrongIndex(with(READ, new Shape.Terms(caseless, "", List.of(), Set.of(), List.of(), List.of(), false)));
        assertThat(rig.evidence())
                .containsEntry("suggested_index", "{\"user_id\": 1}")
                .containsEntry(
                        "suggested_index_options", "{collation: {locale: \"en\", strength: 2}, name: \"user_id_1_v2\"}")
                .doesNotContainKey("extends_index");
    }

    @ParameterizedTest
    @CsvSource({
        "colours tags, colours tags, colours",
        "colours size tags, colours tags, colours size",
        "items.price items.sku, items, items.price items.sku",
        "items.sku tags, items tags, items.sku",
        "items.a items.b, items items.a items.b, items.a"
    })
    void noIndexHoldsTwoArrays(String tested, String holdArrays, String indexed) {
        arrays = Set.of(holdArrays.split(" "));
        wrongIndex(
                ScannedCollection.shape(Shape.Verb.FIND, "find …", List.of(tested.split(" ")), List.of(), List.of()));
        assertThat(rig.evidence().get("suggested_index").replaceAll("[{}\",]|: 1", ""))
                .isEqualTo(indexed);
    }

    @Test
    void arraysThatCouldNotBeLookedForAreSaidToBeUnchecked() {
        rig.lose(IndexCheck.class, Rig.Loss.FAILING);
        wrongIndex(RECENT);
        assertThat(rig.finding().remedy()).contains("that could not be checked", "compare with getIndexes");
    }

    private static Shape parsed(String namespace, String command) {
        return ShapeParser.shape(Namespace.parse(namespace), new Reply(BsonDocument.parse(command)))
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {find: 'o', filter: {$where: 'x'}}                          | COLLSCAN        | computed_filter
            {find: 'o', sort: {a: 1}, skip: 90000}                      | IXSCAN { a: 1 } | skip
            {find: 'o', filter: {a: /x/}}                               | IXSCAN { a: 1 } | unanchored_regex
            {find: 'o', filter: {a: /x/}}                               | COLLSCAN        | unanchored_regex
            {find: 'o', filter: {$or: [{a: /^x/i}, {b: /^x/i}]}}        | COLLSCAN        | caseless_regex
            {aggregate: 'o', pipeline: [{$count: 'n'}]}                 | COLLSCAN        | count_of_all
            {aggregate: 'o', pipeline: [{$group: {_id: '$a'}}]}         | COLLSCAN        | summary
            {aggregate: 'o', pipeline: [{$unwind: '$a'}, {$match: {}}]} | COLLSCAN        | late_match
            """)
    void whereTheCureIsARewriteNoIndexIsSuggested(String command, String plan, String rewrite) {
        Shape shape = parsed("shop.orders", command);
        rig.run(40, () -> orders.second(10, 0, 20, 0, orders.logged(shape, ShapeParser.plan(plan), 50, 20_000, 1)));
        assertThat(rig.evidence()).containsEntry("rewrite", rewrite).doesNotContainKey("suggested_index");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            foreignField: 'sku'                                       |       | true  | Create this index
            foreignField: 'sku'                                       | sku:1 | false |
            pipeline: [{$match: {$expr: {$in: ['$sku', '$$wanted']}}}] | sku:1 | true  | Rewrite the $lookup
            """)
    void aJoinThatScansIsReportedWhereItScans(String condition, String existing, boolean found, String remedy) {
        indexes = Objects.toString(existing, "");
        Shape join = parsed(
                "shop.carts", "{aggregate: 'carts', pipeline: [{$lookup: {from: 'orders', " + condition + "}}]}");
        rig.run(60, () -> orders.second(1, 0, 200_000, 10, orders.caught(join, ShapeParser.plan("IDHACK"), 9)));
        assertThat(rig.findings()).hasSize(found ? 1 : 0);
        if (found) {
            assertThat(rig.evidence()).containsEntry("stage", "$lookup").containsEntry("joined_from", "shop.carts");
            assertThat(rig.finding().remedy()).startsWith(remedy);
        }
    }

    @Test
    void aShortSkipIsFine() {
        Shape paging = parsed("shop.orders", "{find: 'o', skip: 100, limit: 100}");
        rig.run(60, () -> orders.second(100, 0, 20_000, 100, orders.caught(paging, Plan.COLLECTION_SCAN, 9)));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void redactionHidesAKeyInTheNameOfAnIndex() {
        indexes = "likes.alice:1 HIDDEN";
        wrongIndex(ScannedCollection.shape(Shape.Verb.FIND, "find …", List.of("likes.alice"), List.of(), List.of()));
        assertThat(rig.evidence()).containsEntry("unused_index", "likes.alice_1");
        assertThat(rig.finding().redacted().toString()).contains("likes.*#").doesNotContain("alice");
    }
}
