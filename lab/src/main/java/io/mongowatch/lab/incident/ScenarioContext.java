package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.InsertManyOptions;
import io.mongowatch.lab.cluster.Cluster;
import io.vertx.core.json.JsonObject;
import java.util.Base64;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** One scenario's database, randomness and background work. Names, key types, sizes and rates follow from the seed. */
public final class ScenarioContext implements AutoCloseable {
    private static final List<String> WORDS = List.of(
            "reviews", "orders", "events", "notes", "visits", "carts", "posts", "grades", "tickets", "replies", "items",
            "labels", "scores", "trips");

    public final Random random;
    final MongoClient client;
    final MongoDatabase db;
    private final @Nullable Cluster cluster;
    private final Runnable barrier;
    private final int keyType;
    private final List<Expectation> expectations = new CopyOnWriteArrayList<>();
    private final Set<String> consequences = ConcurrentHashMap.newKeySet();
    private final Set<String> harmless = ConcurrentHashMap.newKeySet();
    private final List<Runnable> endings = new CopyOnWriteArrayList<>();
    private final List<Thread> workers = new CopyOnWriteArrayList<>();
    private final List<String> errors = new CopyOnWriteArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final Iterator<String> givenNames;
    private boolean created;
    private volatile boolean ended;

    /** A finding that must come within a time, and what must be true of it. */
    public record Expectation(String kind, long sinceNanos, double withinSeconds, Predicate<JsonObject> culprit) {}

    /** The cluster is null when the lab did not start it, and then scenarios that need its nodes cannot be played. */
    public ScenarioContext(MongoClient client, @Nullable Cluster cluster, long seed, Runnable barrier) {
        this(client, cluster, seed, List.of(), barrier);
    }

    /** The given names are used before any is drawn: the database's, and then the others as the scenario asks. */
    ScenarioContext(
            MongoClient client, @Nullable Cluster cluster, long seed, List<String> givenNames, Runnable barrier) {
        this.givenNames = givenNames.iterator();
        this.client = client;
        this.cluster = cluster;
        this.barrier = barrier;
        random = new Random(new SplittableRandom(seed).nextLong());
        keyType = random.nextInt(4);
        String drawn = List.of("shop", "school", "fleet", "forum").get(random.nextInt(4)) + "_"
                + Integer.toString(1296 + random.nextInt(45_000), 36);
        db = client.getDatabase(this.givenNames.hasNext() ? this.givenNames.next() : drawn);
    }

    /** Plays one scenario at once, for a test that does its own watching. */
    public static ScenarioContext play(Cluster cluster, Scenario scenario) {
        ScenarioContext context =
                new ScenarioContext(cluster.client(), cluster, scenario.title().hashCode(), () -> {});
        scenario.play(context);
        return context;
    }

    public Cluster cluster() {
        return requireNonNull(cluster);
    }

    public String name() {
        String name = givenNames.hasNext() ? givenNames.next() : WORDS.get(random.nextInt(WORDS.size()));
        return names.add(name) ? name : name();
    }

    public int about(int number) {
        return (int) (number * (0.9 + random.nextDouble() * 0.2));
    }

    /** The key for a number. Keys of every type rise with it. */
    Object id(int number) {
        return switch (keyType) {
            case 0 -> number;
            case 1 -> (1L << 40) + number;
            case 2 -> String.format("k-%09d", number);
            default -> new ObjectId(String.format("6500%020x", number));
        };
    }

    /** Text that does not compress. */
    public static String text(int length) {
        byte[] bytes = new byte[length];
        ThreadLocalRandom.current().nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes).substring(0, length);
    }

    public Document admin(Document command) {
        return client.getDatabase("admin").runCommand(command);
    }

    /** Makes a shard the home of this scenario's unsharded collections. The default is the first. */
    void home(String shard) {
        if (!created && "isdbgrid".equals(admin(doc("hello", 1)).get("msg"))) {
            admin(doc("enableSharding", db.getName(), "primaryShard", shard));
        }
        created = true;
    }

    public MongoCollection<Document> collection() {
        return collection(doc());
    }

    MongoCollection<Document> collection(Document options) {
        home("shard1");
        Document create = doc("create", name());
        create.putAll(options);
        db.runCommand(create);
        return db.getCollection(create.getString("create"));
    }

    MongoCollection<Document> sharded(Document key) {
        MongoCollection<Document> collection = collection();
        admin(doc("shardCollection", namespace(collection), "key", key));
        return collection;
    }

    /** Sharded with chunks of 1 MiB, so that a few megabytes behave like a few hundred. */
    MongoCollection<Document> finelySharded(Document key) {
        MongoCollection<Document> collection = sharded(key);
        admin(doc("configureCollectionBalancing", namespace(collection), "chunkSize", 1));
        return collection;
    }

    void splitAndMove(MongoCollection<Document> collection, Document from, String shard) {
        admin(doc("split", namespace(collection), "middle", from));
        move(collection, from, shard);
    }

    void move(MongoCollection<Document> collection, Document key, String shard) {
        // A shard takes part in one migration at a time, and other scenarios are moving chunks too.
        until(
                "a chunk to move",
                120,
                () -> admin(doc("moveChunk", namespace(collection), "find", key, "to", shard, "_waitForDelete", true))
                        .containsKey("ok"));
    }

    void zone(MongoCollection<Document> collection, String shard, Document min, Document max) {
        String zone = db.getName() + "-" + shard;
        admin(doc("addShardToZone", shard, "zone", zone));
        admin(doc("updateZoneKeyRange", namespace(collection), "min", min, "max", max, "zone", zone));
    }

    static String namespace(MongoCollection<Document> collection) {
        return collection.getNamespace().getFullName();
    }

    public static void fill(MongoCollection<Document> collection, int from, int count, IntFunction<Document> document) {
        for (int start = from; start < from + count; start += 5000) {
            collection.insertMany(
                    IntStream.range(start, Math.min(from + count, start + 5000))
                            .mapToObj(document)
                            .toList(),
                    new InsertManyOptions().ordered(false));
        }
    }

    /** Waits until every scenario of the wave has its data and the agent is watching. */
    void ready() {
        barrier.run();
    }

    /** Repeats an action in the background, on a fixed timetable, until the scenario ends. */
    public void every(int millis, IntConsumer action) {
        background(() -> {
            long start = System.nanoTime();
            for (int turn = 0; !ended; turn++) {
                action.accept(turn);
                long due = start + (turn + 1L) * millis * 1_000_000;
                while (!ended && System.nanoTime() < due) {
                    pause(Math.min(100, (due - System.nanoTime()) / 1_000_000 + 1));
                }
            }
        });
    }

    public void background(Runnable work) {
        Thread worker = new Thread(() -> {
            try {
                work.run();
            } catch (RuntimeException e) {
                if (!ended) {
                    errors.add(e.toString());
                }
            }
        });
        worker.setDaemon(true);
        workers.add(worker);
        worker.start();
    }

    /**
     * Says that a fault begins now. The predicate gets the finding's evidence, with its severity, summary and alerting
     * added.
     */
    void expect(String kind, double withinSeconds, Predicate<JsonObject> culprit) {
        expectations.add(new Expectation(kind, System.nanoTime(), withinSeconds, culprit));
    }

    /** Says that something begins which must be listed as context, and no more. */
    void expectContext(String kind, double withinSeconds) {
        expect(kind, withinSeconds, evidence -> evidence.getString("severity").equals("info"));
    }

    /** Says that a chore begins which must be listed, and must never alert. */
    void expectUnalerted(String kind, double withinSeconds) {
        mayList(kind);
        expect(kind, withinSeconds, evidence -> !evidence.getBoolean("alerting"));
    }

    /** Names findings that this scenario may bring out, and that must never alert. */
    void mayList(String... kinds) {
        harmless.addAll(List.of(kinds));
    }

    /** Names findings that would be true consequences of what this scenario does. */
    void mayCause(String... kinds) {
        consequences.addAll(List.of(kinds));
    }

    public void onEnd(Runnable ending) {
        endings.add(ending);
    }

    static boolean near(JsonObject evidence, String name, double truth, double tolerance) {
        return Math.abs(evidence.getDouble(name, Double.NaN) / truth - 1) <= tolerance;
    }

    /** A count of writes is right to 5%, or says that it is estimated. A sample may hold only a hundred batches. */
    static boolean counts(JsonObject evidence, String name, double truth) {
        return near(evidence, name, truth, evidence.getBoolean("estimated", false) ? 0.25 : 0.05);
    }

    public String database() {
        return db.getName();
    }

    List<Expectation> expectations() {
        return expectations;
    }

    public List<String> errors() {
        return errors;
    }

    /** Whether a finding is about this scenario's database, or about no database at all. */
    boolean concerns(JsonObject finding) {
        return finding.getString("namespace", database() + ".").startsWith(database() + ".");
    }

    boolean justifiesAlert(JsonObject finding) {
        return explains(finding) && !harmless.contains(finding.getString("kind"));
    }

    /** On a machine that all share, any fault may truly slow the rest. */
    boolean explains(JsonObject finding) {
        String kind = finding.getString("kind");
        return concerns(finding)
                && (consequences.contains(kind)
                        || (kind.equals("slowdown") && !expectations.isEmpty())
                        || harmless.contains(kind)
                        || expectations.stream()
                                .anyMatch(expected -> expected.kind().equals(kind)));
    }

    /** Ends the fault. */
    @Override
    public void close() {
        if (!ended) {
            ended = true;
            endings.forEach(Runnable::run);
            until("background work to end", 60, () -> workers.stream().noneMatch(Thread::isAlive));
        }
    }
}
