package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.UuidRepresentation;

/** What one use of a library runs in: its own client, database and timetable. Nothing is timed until {@link #start}. */
final class Application implements AutoCloseable {
    final String name;
    final MongoClient client;
    final MongoDatabase database;
    private final Cluster cluster;
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(3);
    private final List<Runnable> timetable = new ArrayList<>();
    private final List<Runnable> endings = new ArrayList<>();
    private final Map<String, BooleanSupplier> results = new LinkedHashMap<>();
    private final List<String> errors = new CopyOnWriteArrayList<>();

    Application(Cluster cluster, String name, String homeShard) {
        this.cluster = cluster;
        this.name = name;
        cluster.admin(doc("enableSharding", name, "primaryShard", homeShard));
        client = MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(cluster.uri()))
                .applicationName(name)
                .uuidRepresentation(UuidRepresentation.STANDARD)
                .build());
        database = client.getDatabase(name);
        timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** A number from 0 up to the bound. */
    static int any(int bound) {
        return ThreadLocalRandom.current().nextInt(bound);
    }

    /** Text that does not compress. */
    static String text(int length) {
        byte[] bytes = new byte[length];
        ThreadLocalRandom.current().nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes).substring(0, length);
    }

    void shardByHash(String collection, String field) {
        cluster.admin(doc("shardCollection", name + "." + collection, "key", doc(field, "hashed")));
    }

    /** Shards an empty collection by range, with a chunk on each shard. */
    void shardByRange(String collection, String field, Object middle) {
        String namespace = name + "." + collection;
        cluster.admin(doc("shardCollection", namespace, "key", doc(field, 1)));
        cluster.admin(doc("split", namespace, "middle", doc(field, middle)));
        cluster.admin(doc("moveRange", namespace, "min", doc(field, middle), "toShard", otherShard()));
    }

    private String otherShard() {
        Document entry = cluster.client()
                .getDatabase("config")
                .getCollection("databases")
                .find(doc("_id", name))
                .first();
        return entry.getString("primary").equals("shard1") ? "shard2" : "shard1";
    }

    /** Stores the data that was there before the agent came, by the plain driver, which is quicker. */
    void preload(String collection, int count, IntFunction<Document> document) {
        ScenarioContext.fill(database.getCollection(collection), 0, count, document);
    }

    long count(String collection, Document filter) {
        return database.getCollection(collection).countDocuments(filter);
    }

    /** Repeats a step, which is given the number of its turn, until the run ends. */
    void every(int millis, IntConsumer step) {
        AtomicInteger turn = new AtomicInteger();
        Runnable next = guarded(() -> step.accept(turn.getAndIncrement()));
        timetable.add(() -> timer.scheduleAtFixedRate(next, any(millis), millis, TimeUnit.MILLISECONDS));
    }

    /** Does a chore once, this long into the run. */
    void after(int seconds, Runnable chore) {
        timetable.add(() -> timer.schedule(guarded(chore), seconds, TimeUnit.SECONDS));
    }

    /** Takes a number of steps on a fixed timetable, so that a slow server does not stretch a chore. */
    static void paced(int steps, int millis, IntConsumer step) {
        long start = System.nanoTime();
        for (int turn = 0; turn < steps; turn++) {
            Await.pause((long) turn * millis - (System.nanoTime() - start) / 1_000_000);
            step.accept(turn);
        }
    }

    private Runnable guarded(Runnable work) {
        return () -> {
            try {
                work.run();
            } catch (RuntimeException | LinkageError e) {
                errors.add(e.toString());
                throw e;
            }
        };
    }

    /** Something that must be true by the end. A library that stored nothing would be quiet too. */
    void leaves(String result, BooleanSupplier isTrue) {
        results.put(result, isTrue);
    }

    void atEnd(Runnable ending) {
        endings.add(ending);
    }

    void start() {
        timetable.forEach(Runnable::run);
    }

    /** What failed, and what was left undone. */
    List<String> problems() {
        Stream<String> undone = results.entrySet().stream()
                .filter(result -> !result.getValue().getAsBoolean())
                .map(result -> "did not leave " + result.getKey());
        return Stream.concat(errors.stream(), undone)
                .map(problem -> name + ": " + problem)
                .toList();
    }

    @Override
    public void close() {
        timer.shutdownNow();
        Await.io(() -> timer.awaitTermination(30, TimeUnit.SECONDS));
        endings.forEach(Runnable::run);
        client.close();
    }
}
