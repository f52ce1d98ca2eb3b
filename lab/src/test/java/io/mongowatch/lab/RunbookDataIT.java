package io.mongowatch.lab;

import static io.mongowatch.lab.Runbooks.inTurn;
import static io.mongowatch.lab.Runbooks.script;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.incident.ScenarioContext.fill;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The runbooks' scripts that change data lose and double nothing: on awkward data, twice, killed, and beside a writer.
 */
@Tag("long")
class RunbookDataIT {
    private static Cluster cluster;
    private static AgentProcess agent;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2)
                .mongod("--setParameter", "ttlMonitorEnabled=false")
                .start();
        agent = AgentProcess.watching(cluster);
    }

    @AfterAll
    static void stop() {
        try {
            assertThat(Http.objects(agent.past(), "episodes"))
                    .as("what following the advice made alert, with nothing announced")
                    .noneMatch(episode -> episode.getValue("alerted_at") != null);
        } finally {
            agent.close();
            cluster.close();
        }
    }

    private static MongoCollection<Document> hashed(String name) {
        return Fixtures.hashed(cluster, "shop", name);
    }

    private static String run(String... scripts) {
        return Mongosh.run(cluster, "", inTurn(scripts));
    }

    private static void killOnce(String script, Callable<Boolean> underWay) {
        try (ChildProcess shell = Mongosh.start(cluster, "", script)) {
            until("the script to be under way", 60, 10, () -> underWay.call() || !shell.isAlive());
            assertThat(shell.isAlive()).as(shell.output()).isTrue();
        }
    }

    private static List<BsonDocument> copies(String collection) {
        return Fixtures.collection(cluster, "shop", collection + "_moved_out")
                .find(BsonDocument.class)
                .sort(doc("position", 1))
                .into(new ArrayList<>());
    }

    /** Repeats, whole doubles, number-like names and a date past JavaScript's range would all suffer in a client. */
    private static Object element(int i) {
        return switch (i % 5) {
            case 0 ->
                doc("n", i, "score", 1.0, "votes", doc("9", 1L, "2", 2), "until", new BsonDateTime(Long.MAX_VALUE));
            case 1 -> List.of(i, List.of(i));
            case 2 -> null;
            default -> "same";
        };
    }

    private static BsonDocument post(int comments) {
        List<Object> list =
                IntStream.range(0, comments).mapToObj(RunbookDataIT::element).toList();
        return doc(
                        "_id",
                        7,
                        "posts",
                        List.of(doc("comments", List.of("first")), doc("comments", list, "title", "t"), "last"))
                .toBsonDocument();
    }

    private static List<BsonValue> commentsOf(BsonDocument post) {
        return post.getArray("posts").get(1).asDocument().getArray("comments");
    }

    @Test
    void anArrayInAnArrayIsMovedWholeThoughTheScriptIsKilledAndAWriterAppends() throws Exception {
        MongoCollection<BsonDocument> threads = hashed("threads").withDocumentClass(BsonDocument.class);
        MongoCollection<Document> moved = Fixtures.collection(cluster, "shop", "threads_moved_out");
        threads.insertOne(post(35_000));
        AtomicInteger written = new AtomicInteger(35_000);
        String move = script("moveOut", "threads", "key = {_id: 7}; field = 'posts.1.comments'; number-to-keep = 100");
        try (AutoCloseable writer = Fixtures.repeating(100, turn -> {
            List<Object> next = Arrays.asList(new Object[] {element(written.get())});
            threads.updateOne(doc("_id", 7), doc("$push", doc("posts.1.comments", doc("$each", next))));
            written.incrementAndGet();
        })) {
            killOnce(move, () -> moved.estimatedDocumentCount() > 100);
            killOnce(move, () -> moved.estimatedDocumentCount() > 11_000);
            assertThat(run(move, move)).doesNotContain("refused");
        }

        BsonDocument after = threads.find().first();
        List<BsonDocument> copies = copies("threads");
        assertThat(commentsOf(after)).hasSizeBetween(100, 200);
        assertThat(copies.stream()
                        .map(copy -> copy.getInt32("position").getValue())
                        .toList())
                .isEqualTo(IntStream.range(0, copies.size()).boxed().toList());
        commentsOf(after)
                .addAll(0, copies.stream().map(copy -> copy.get("element")).toList());
        assertThat(after.toJson().equals(post(written.get()).toJson()))
                .as("the copies and the rest make the whole")
                .isTrue();
    }

    @Test
    void aMapIsMovedWithItsOddKeysAndAnythingElseIsRefused() {
        MongoCollection<Document> users = hashed("users");
        users.insertMany(List.of(
                doc(
                        "_id",
                        "a",
                        "by",
                        doc("0", doc("x.y@z.com", 1, "10", List.of(2), "2", 3.0, "$k", 4, "kept", 5)),
                        "blob",
                        "b"),
                doc("_id", "b")));
        String values = "key = {_id: 'a'}; field = 'by.0'; number-to-keep = 1";
        String move = script("moveOut", "users", values);
        assertThat(run(
                                script("moveOut", "users", values + "; field = 'blob'"),
                                script("moveOut", "users", values + "; field = 'absent.3'"),
                                script("moveOut", "users", values + "; key = {}"),
                                script("moveOut", "users", values + "; number-to-keep = -5"),
                                move,
                                move)
                        .lines())
                .filteredOn(line -> line.startsWith("refused"))
                .hasSize(4);
        assertThat(users.find(doc("_id", "a")).first())
                .isEqualTo(doc("_id", "a", "by", doc("0", doc("kept", 5)), "blob", "b"));
        assertThat(copies("users").stream().map(copy -> copy.get("element")))
                .containsExactlyElementsOf(Stream.of(
                                doc("k", "x.y@z.com", "v", 1),
                                doc("k", "10", "v", List.of(2)),
                                doc("k", "2", "v", 3.0),
                                doc("k", "$k", "v", 4))
                        .map(Document::toBsonDocument)
                        .toList());
    }

    @Test
    void anElementThatChangesAfterItsCopyIsNotRemoved() {
        MongoCollection<Document> carts = hashed("carts");
        carts.insertOne(doc("_id", 1, "items", List.of(doc("price", 1.25), 2, 3)));
        String move = script("moveOut", "carts", "key = {_id: 1}; field = 'items'; number-to-keep = 1");
        String editAfterTheCopy =
                move.replace("}}).toArray();", "}}).toArray(); source.updateOne(key, {$set: {'items.0.price': 1.5}});");
        assertThat(run(editAfterTheCopy)).contains("changed while they were copied");
        assertThat(carts.find().first().getList("items", Object.class)).hasSize(3);

        run(move);
        assertThat(copies("carts").stream().map(copy -> copy.get("element")))
                .containsExactlyElementsOf(
                        BsonDocument.parse("{a: [{price: 1.5}, 2]}").getArray("a"));
    }

    @Test
    void anInterruptedWriteIsFinishedOnceAndOneThatWouldRepeatIsRefused() throws Exception {
        MongoCollection<Document> seats = hashed("seats");
        fill(seats, 0, 15_000, i -> doc("_id", i, "course", 7, "rev", i < 3000 ? 2 : 1, "price", i < 3000 ? 11 : 10));
        String values = "filter = {course: 7}; not-yet-changed = {rev: 1}; update = ";
        assertThat(run(script("finish", "seats", values + "{$inc: {price: 1}}")))
                .contains("still counts as unchanged");
        assertThat(seats.countDocuments(doc("price", 10))).isEqualTo(12_000);

        String finish = script("finish", "seats", values + "{$inc: {price: 1, rev: 1}}");
        try (AutoCloseable writer = Fixtures.repeating(
                20, turn -> seats.updateOne(doc("_id", 14_999 - turn), doc("$inc", doc("views", 1))))) {
            killOnce(finish, () -> seats.countDocuments(doc("rev", 2)) > 3500);
            assertThat(run(finish, finish)).contains("0 documents are left", "Nothing is left");
        }
        assertThat(seats.countDocuments(doc("price", 11, "rev", 2))).isEqualTo(15_000);
    }

    @Test
    void onlyValuesThatSurviveAConversionAreConverted() throws Exception {
        MongoCollection<Document> items = hashed("items");
        List<Object> odd = Arrays.asList("42", "007", "n/a", 2.5, 3.0, List.of("1"), null, "99999999999");
        fill(items, 0, 80_000, i -> doc("_id", i, "stock", doc("qty", i < 16_000 ? odd.get(i % 8) : i, "bin", "a")));
        items.insertOne(doc("_id", -1, "stock", List.of(doc("qty", "5"))));
        String values = "field = 'stock.qty'; right-type = 'int'; odd-type = ";
        String strings = script("convert", "items", values + "'string'");
        try (AutoCloseable writer = Fixtures.repeating(
                20, turn -> items.updateOne(doc("_id", 8 * turn), doc("$set", doc("stock.bin", "b"))))) {
            killOnce(
                    strings,
                    () -> items.countDocuments(doc("_id", doc("$in", List.of(0, 8, 16, 24, 32, 40)), "stock.qty", 42))
                            > 0);
            assertThat(run(
                            strings,
                            strings,
                            script("convert", "items", values + "'double'"),
                            script("convert", "items", values + "'double'; right-type = 'date'")))
                    .contains(
                            "6000 documents still hold a string",
                            "2000 documents still hold a double",
                            "seconds or milliseconds");
        }
        List<Object> wanted = Arrays.asList(42, "007", "n/a", 2.5, 3, List.of("1"), null, "99999999999");
        assertThat(items.find(doc("_id", doc("$gte", 0, "$lt", 16_000))))
                .hasSize(16_000)
                .allSatisfy(item -> assertThat(item.get("stock", Document.class).get("qty"))
                        .isEqualTo(wanted.get(item.getInteger("_id") % 8)));
        assertThat(items.find(doc("_id", -1)).first().get("stock")).isEqualTo(List.of(doc("qty", "5")));
    }

    @Test
    void onlyWhatAPartialTtlIndexCoversIsDeleted() throws Exception {
        MongoCollection<Document> sessions = hashed("sessions");
        sessions.createIndex(
                doc("at", 1),
                new IndexOptions().expireAfter(1L, TimeUnit.DAYS).partialFilterExpression(doc("guest", true)));
        Instant now = Instant.now();
        fill(
                sessions,
                0,
                24_000,
                i -> doc("_id", i, "guest", i % 2 == 0, "at", now.minusSeconds(i % 4 < 2 ? 200_000 : 3600)));
        String delete = script("deleteExpired", "sessions", "field = 'at'");
        try (AutoCloseable writer =
                Fixtures.repeating(20, turn -> sessions.insertOne(doc("guest", true, "at", Instant.now())))) {
            killOnce(delete, () -> sessions.countDocuments(doc("guest", true)) < 11_900);
            assertThat(run(delete, delete, script("deleteExpired", "sessions", "field = 'guest'")))
                    .contains("no TTL index");
        }
        assertThat(sessions.find(doc("_id", doc("$type", "int"))))
                .hasSize(18_000)
                .allMatch(kept -> kept.getInteger("_id") % 4 != 0);
    }

    @Test
    void secondsMillisecondsAndTextBecomeTheirOwnDatesOnceTheirExpiryIsAccepted() {
        MongoCollection<Document> tokens = hashed("tokens");
        tokens.createIndex(doc("at", 1), new IndexOptions().expireAfter(1L, TimeUnit.DAYS));
        Instant now = Instant.ofEpochSecond(Instant.now().getEpochSecond());
        Instant old = now.minusSeconds(200_000);
        List<Object> values = List.of(
                (int) now.getEpochSecond(),
                now.toEpochMilli(),
                now.toString(),
                old.getEpochSecond(),
                "01/02/2026",
                20_260_102,
                List.of(1));
        fill(tokens, 0, values.size(), i -> doc("_id", i, "at", values.get(i)));
        assertThat(run(script("convertToDates", "tokens", "field = 'at'; how-many-may-expire = 0")))
                .contains("up to 1 documents");
        assertThat(tokens.countDocuments(doc("at", doc("$type", "date")))).isZero();

        String convert = script("convertToDates", "tokens", "field = 'at'; how-many-may-expire = 1");
        assertThat(run(convert, convert))
                .contains("3 values are still no dates")
                .doesNotContain("refused");
        assertThat(tokens.find().sort(doc("_id", 1)).map(token -> token.get("at")))
                .containsExactly(
                        Date.from(now),
                        Date.from(now),
                        Date.from(now),
                        Date.from(old),
                        "01/02/2026",
                        20_260_102,
                        List.of(1));
    }
}
