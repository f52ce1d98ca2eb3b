package io.mongowatch.lab;

import static io.mongowatch.lab.Runbooks.inTurn;
import static io.mongowatch.lab.Runbooks.script;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.incident.ScenarioContext.fill;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.UpdateOptions;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Every command in the runbooks runs, and those that change a setting check that they may. */
@Tag("long")
class RunbookCommandsIT {
    private static final String SAMPLE_VALUES = """
            key = {status: "s2", _id: 17}; field = "replies"; index = {total: 1}; options = {}
            index-name = "title_1"; zone = "EU"; member = "none:1"; priority = 1
            filter = {status: "s1"}; not-yet-changed = {title: {$ne: "New"}}; update = {$set: {title: "New"}}
            number-to-keep = 100; odd-type = "bool"; right-type = "int"
            chosen-shard = "shard2"; how-many-may-expire = 0
            cache-megabytes = 512; oplog-megabytes = 2048
            new-series = "by_region"; time-field = "at"; source-field = "region"
            """;

    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).auth().start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    private static String run(String member, String... scripts) {
        return Mongosh.run(cluster, member, inTurn(scripts));
    }

    private static MongoCollection<Document> config(String name) {
        return Fixtures.collection(cluster, "config", name);
    }

    private static MongoCollection<Document> shardedByStatus(String name) {
        cluster.admin(doc("shardCollection", "shop." + name, "key", doc("status", 1)));
        MongoCollection<Document> collection = Fixtures.collection(cluster, "shop", name);
        fill(
                collection,
                0,
                1000,
                i -> doc("_id", i, "status", "s" + i % 3, "replies", List.of(doc("by", "a")), "total", i));
        return collection;
    }

    /**
     * A command runs on mongos unless it begins "// On the member". A script may refuse, but only with an Error of its
     * own.
     */
    @Test
    void everyCommandRuns() {
        shardedByStatus("orders").createIndex(doc("title", 1));
        cluster.client()
                .getDatabase("shop")
                .runCommand(doc("create", "readings", "timeseries", doc("timeField", "at", "metaField", "user")));
        for (boolean onMember : List.of(false, true)) {
            String[] commands = Runbooks.names().stream()
                    .flatMap(runbook -> Runbooks.commands(runbook).stream()
                            .filter(command -> command.startsWith("// On the") == onMember)
                            .map(command -> Runbooks.filled(
                                    command, runbook.contains("Timeseries") ? "readings" : "orders", SAMPLE_VALUES)))
                    .toArray(String[]::new);
            assertThat(commands).isNotEmpty();
            assertThat(Mongosh.run(cluster, onMember ? cluster.primary("shard1").address() : "", inTurn(commands))
                            .lines())
                    .filteredOn(line -> line.startsWith("refused: ") && !line.startsWith("refused: Error: "))
                    .isEmpty();
        }
        cluster.admin(doc("balancerStop", 1));
    }

    @Test
    void theOplogOnlyGrowsAndTheCacheOnlyShrinksALittle() {
        Node member = cluster.primary("shard2");
        String output = run(
                member.address(),
                Stream.concat(
                                Stream.of("1000", "1e9", "2100", "2100")
                                        .map(size -> script("growOplog", "", "oplog-megabytes = " + size)),
                                Stream.of("4096", "256", "400", "400")
                                        .map(size -> script("shrinkCache", "", "cache-megabytes = " + size)))
                        .toArray(String[]::new));
        assertThat(output.lines())
                .filteredOn(line -> line.startsWith("refused: Error: Choose"))
                .hasSize(4);
        assertThat(member.client()
                        .getDatabase("local")
                        .runCommand(doc("collStats", "oplog.rs"))
                        .get("maxSize", Number.class)
                        .longValue())
                .isEqualTo(2100L << 20);
        assertThat(member.admin(doc("serverStatus", 1))
                        .getEmbedded(List.of("wiredTiger", "cache", "maximum bytes configured"), Number.class)
                        .longValue())
                .isEqualTo(400L << 20);
    }

    @Test
    void aLiftedWindowCanBePutBack() {
        Document window = doc("start", "01:00", "stop", "02:00");
        config("settings").updateOne(doc("_id", "balancer"), doc("$set", doc("activeWindow", window)));
        String lift = script("liftWindow", "", "");
        String output = run("", lift, lift);
        assertThat(output).contains("has no window");
        run(
                "",
                output.lines()
                        .filter(line -> line.startsWith("To undo: "))
                        .findFirst()
                        .orElseThrow()
                        .substring(9));
        assertThat(config("settings").find(doc("_id", "balancer")).first()).containsEntry("activeWindow", window);
    }

    @Test
    void theBalancerIsNotStartedDuringABackup() {
        shardedByStatus("uneven");
        config("collections").updateOne(doc("_id", "shop.uneven"), doc("$set", doc("noBalance", true)));
        String balance = script("balance", "uneven", "");
        Node locked = cluster.primary("shard2");
        locked.admin(doc("fsync", 1, "lock", true));
        try {
            assertThat(run("", balance)).contains("locked for a backup");
        } finally {
            locked.admin(doc("fsyncUnlock", 1));
        }
        assertThat(cluster.admin(doc("balancerStatus", 1))).containsEntry("mode", "off");
        assertThat(run("", balance, balance)).doesNotContain("refused");
        assertThat(cluster.admin(doc("balancerStatus", 1))).containsEntry("mode", "full");
        assertThat(config("collections").find(doc("_id", "shop.uneven")).first())
                .containsEntry("noBalance", false);
        cluster.admin(doc("balancerStop", 1));
    }

    /** It needs 8.0. */
    @Test
    void writesThatWorkedStillWorkAfterTheKeyIsRefined() {
        MongoCollection<Document> tickets = shardedByStatus("tickets");
        shardedByStatus("mails").createIndex(doc("status", 1, "total", 1), new IndexOptions().unique(true));
        Object uuid = config("collections")
                .withDocumentClass(BsonDocument.class)
                .find(doc("_id", "shop.tickets"))
                .first()
                .get("uuid");
        config("chunks").updateMany(doc("uuid", uuid), doc("$set", doc("jumbo", true)));
        String refine = script("refine", "tickets", "");
        String clear = script("clearFlags", "tickets", "");
        assertThat(run("", clear, clear)).doesNotContain("refused");
        assertThat(config("chunks").countDocuments(doc("jumbo", true))).isZero();
        config("chunks").updateMany(doc("uuid", uuid), doc("$set", doc("jumbo", true)));
        assertThat(run("", script("refine", "mails", ""), refine, refine).lines())
                .filteredOn(line -> line.startsWith("refused"))
                .singleElement()
                .asString()
                .contains("unique index");
        assertThat(config("chunks").countDocuments(doc("jumbo", true))).isZero();

        cluster.admin(doc(
                "moveRange",
                "shop.tickets",
                "min",
                doc("status", "s1", "_id", 500),
                "toShard",
                Fixtures.awayShard(cluster, "shop")));
        assertThat(tickets.findOneAndUpdate(doc("status", "s1", "total", 997), doc("$set", doc("seen", true))))
                .isNotNull();
        for (int turn = 0; turn < 2; turn++) {
            tickets.updateOne(
                    doc("status", "s1", "total", -1), doc("$set", doc("seen", true)), new UpdateOptions().upsert(true));
        }
        assertThat(tickets.countDocuments(doc("seen", true))).isEqualTo(2);
    }

    @Test
    void aValidatorIsStrictAgainOnlyOnceNothingBreaksIt() {
        MongoCollection<Document> people = shardedByStatus("people");
        cluster.client()
                .getDatabase("shop")
                .runCommand(doc("collMod", "people", "validator", doc("total", doc("$gt", 0))));
        String relax = script("relax", "people", "");
        String restore = script("restore", "people", "");
        assertThat(run("", relax, relax, restore)).contains("no strict validator", "still break");
        people.updateOne(doc("_id", 0), doc("$set", doc("seen", true)));
        people.updateOne(doc("_id", 0), doc("$set", doc("total", 1)));
        assertThat(run("", restore, restore)).contains("no moderate validator").doesNotContain("refused");
    }

    @Test
    void aZoneGetsAShardOnlyIfItHasNone() {
        run(
                "",
                script("giveShard", "", "zone = 'US'; chosen-shard = 'shard1'"),
                script("giveShard", "", "zone = 'US'; chosen-shard = 'shard2'"));
        assertThat(config("shards").find(doc("tags", "US")).map(shard -> shard.get("_id")))
                .containsExactly("shard1");
    }

    /** It needs 8.0, whose moveCollection runs as a reshard. */
    @Test
    void aMoveIsAbortedByItsOwnCommand() {
        MongoCollection<Document> notes = Fixtures.collection(cluster, "shop", "notes");
        Fixtures.insert(notes, 100);
        CompletableFuture<Document> move = CompletableFuture.supplyAsync(() ->
                cluster.admin(doc("moveCollection", "shop.notes", "toShard", Fixtures.awayShard(cluster, "shop"))));
        until(
                "the move to begin",
                30,
                () -> config("reshardingOperations")
                                .countDocuments(doc("state", doc("$in", List.of("cloning", "applying"))))
                        > 0);
        String abort = script("abort", "notes", "");
        assertThat(run("", abort, abort))
                .contains("nothing that can be aborted")
                .doesNotContain("refused");
        until("the move to end", 30, move::isCompletedExceptionally);
        assertThat(notes.countDocuments()).isEqualTo(100);
    }
}
