package io.mongowatch.parse.load;

import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Key;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Some operations that the server found alike in one sample.
 *
 * @param run the longest of them, if they have a shape
 */
public record SampleRow(Reply row, Optional<OperationRun> run) {

    private static final String RESHARD = "resharding";
    private static final String MIGRATION = "migration";
    private static final String INITIAL_SYNC = "initial sync";

    /** By the first ten characters of a thread's name. Any thread is listed while it holds an exclusive lock. */
    private static final Map<String, String> JOBS = Map.of(
            "IndexBuild", "createIndexes",
            "TTLMonitor", Activity.TTL_MONITOR.shape(),
            "Resharding", RESHARD,
            "InitialSyn", INITIAL_SYNC,
            "range-dele", MIGRATION,
            "migrateThr", MIGRATION,
            "chunkInser", MIGRATION,
            "MoveChunk", MIGRATION,
            "fsyncLockW", "fsyncLock");

    public static SampleRow of(Reply row) {
        return new SampleRow(row, row.has("job") ? Optional.empty() : OperationRun.sampled(namespaceOf(row), row));
    }

    /** A command that has not been parsed yet, or only awaits its write concern, is listed under {@code $cmd}. */
    private static Namespace namespaceOf(Reply row) {
        Namespace listed = Namespace.parse(row.text("ns"));
        return listed.collection().startsWith("$cmd") ? Namespace.of(listed.database(), row.text("target")) : listed;
    }

    public double count() {
        return row.number("count");
    }

    /** Whether it is at work, as against waiting for anything. */
    public boolean isRunning() {
        return row.text("state").equals("running") || row.text("state").equals("unheld");
    }

    /** What they add to their shape's cost, if the sample stands for this many seconds. */
    public Cost.Sampled cost(double seconds) {
        boolean plans = row.text("state").equals("running")
                && run.filter(found -> !found.plan().isKnown() && found.shape().filtered())
                        .isPresent();
        double all = seconds * count();
        return new Cost.Sampled(all, count(), row.numberOr(0, "allMicros") / 1e6, plans ? all : 0);
    }

    /** Whether the filter came with all its values. */
    public boolean isWhole() {
        return row.has("whole");
    }

    public String serverHash() {
        return row.text("hash");
    }

    public boolean waitsForALock() {
        return row.text("state").equals("lock");
    }

    /**
     * Empty for a transaction that is between operations. Before 8.0 a wait for a ticket shows only in that the
     * operation holds no lock, which means that only while tickets are short.
     */
    public Optional<LoadSample.Sighting> sighting(Predicate<Namespace> watched, boolean shortOfTickets) {
        String state = row.text("state");
        Optional<Wait> wait = state.equals("unheld")
                ? Optional.of(shortOfTickets ? Wait.TICKETS : Wait.RUNNING)
                : Labelled.find(Wait.values(), state);
        return wait.map(found -> new LoadSample.Sighting(
                activity(watched),
                found,
                ShapeParser.plan(row.text("planSummary")),
                count(),
                row.numberOr(0, "allMicros") / 1e6));
    }

    public Optional<LoadSample.Holder> holder(Predicate<Namespace> watched) {
        return Stream.of(LoadSample.Hold.values())
                .filter(hold -> hold.name().equals(row.text("hold")))
                .findFirst()
                .map(hold -> new LoadSample.Holder(activity(watched), hold));
    }

    /** Of an operation on a collection that the settings leave out, only the application is kept. */
    private Activity activity(Predicate<Namespace> watched) {
        Namespace namespace = namespaceOf(row);
        boolean named = !namespace.collection().isEmpty() && watched.test(namespace);
        String shape =
                named || run.isEmpty() ? run.map(found -> found.shape().text()).orElseGet(this::name) : "";
        return new Activity(named ? namespace : Activity.NOWHERE, shape, row.text("appName"), kind());
    }

    private String name() {
        String job = row.text("job");
        if (!job.isEmpty()) {
            return JOBS.getOrDefault(job, "a job of the server");
        }
        return Activity.commandName(row.text("name"))
                .orElse(row.text("state").equals("idle") ? Activity.TRANSACTION : "");
    }

    private Activity.Kind kind() {
        if (row.text("op").equals("getmore") && !row.has("job")) {
            return Activity.Kind.LATER_BATCH;
        }
        String name = run.map(found -> found.shape().verb().word()).orElseGet(this::name);
        Activity.Kind kind = Activity.Kind.ofCommand(name);
        if (kind != Activity.Kind.OTHER || !row.has("job")) {
            return kind;
        }
        return List.of(RESHARD, MIGRATION, INITIAL_SYNC).contains(name) ? Activity.Kind.COPY : Activity.Kind.UPKEEP;
    }

    /** Leaves out the thread of an index build whose client is listed too, so that the build counts once. */
    public static List<SampleRow> withEachBuildOnce(List<SampleRow> rows) {
        Set<String> awaited = rows.stream()
                .filter(each -> !each.row.has("job") && each.kind() == Activity.Kind.INDEX_BUILD)
                .map(each -> namespaceOf(each.row).toString())
                .collect(Collectors.toSet());
        return rows.stream()
                .filter(each -> !each.row.text("job").startsWith("IndexBuild")
                        || each.row.has("hold")
                        || !awaited.contains(namespaceOf(each.row).toString()))
                .toList();
    }

    /** The value that a read asks for in one field, if it asks for just one. */
    public Optional<Key> valueRead(String field) {
        return run.filter(found -> !found.shape().verb().writes())
                .map(found -> found.filter().get(field))
                .map(test -> test.isDocument() && test.asDocument().containsKey("$eq")
                        ? test.asDocument().get("$eq")
                        : test)
                .filter(value -> !value.isDocument() && !value.isArray() && !value.isRegularExpression())
                .filter(value -> isWhole())
                .map(value -> BsonKey.of(doc(field, value)));
    }
}
