package io.mongowatch.detect.query;

import static io.mongowatch.detect.Facts.ORDERS;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.Indexes;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.CachedPlans;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** Turns the queries of one collection into what the sources would emit. Describe them anew each second. */
public final class PlayedQueries {
    public static final double DOCUMENTS = 100_000;

    private static final MemberId MEMBER = new MemberId("a", "db1:1");
    private static final int READING_SECONDS = 5;
    private static final double SAMPLE_SECONDS = 0.25;

    /** As {@link Indexes#read} takes them. */
    public String indexes = "_id:1";

    /** The part of the documents that has one value of a path; a thousandth for the others. */
    public final Map<String, Double> shares = new HashMap<>();

    public Set<String> arrays = Set.of();
    public double writesPerSecond;
    Topology topology = Facts.replicaSet("a");
    String serverHash = "";
    boolean onASecondary;
    boolean withoutTop;

    private final Rig rig;
    private final Random random = new Random(1);
    private final List<QueryWork.Row> rows = new ArrayList<>();
    private Timing reads = Timing.NONE;
    private double examined;

    public PlayedQueries(Rig rig) {
        this.rig = rig;
    }

    /** Takes the rest of a find after its collection. */
    public static Shape find(String rest) {
        return ShapeParser.shape(ORDERS, new Reply(BsonDocument.parse("{find: 'orders', filter: " + rest + "}")))
                .orElseThrow();
    }

    public static Plan along(String index) {
        return Plan.along(Indexes.of(index).key());
    }

    /** A sample catches a run by chance, in proportion to its time. An unknown plan is one on trial. */
    public void runs(Shape shape, Plan plan, double perSecond, double millis, double examinedEach) {
        double busy = perSecond * millis / 1000;
        reads = reads.plus(new Timing(perSecond, busy));
        examined += perSecond * examinedEach;
        double catches = Math.floor(busy / SAMPLE_SECONDS + random.nextDouble());
        double seconds = catches * SAMPLE_SECONDS;
        if (catches > 0) {
            Cost.Sampled seen =
                    new Cost.Sampled(seconds, catches, catches * millis / 2000, plan.isKnown() ? 0 : seconds);
            rows.add(
                    new QueryWork.Row(shape, plan, "checkout", new Cost(seen, Runs.NONE, Runs.NONE), true, serverHash));
        }
    }

    /** Ends a second. */
    public void emit() {
        long now = rig.millis();
        if (!rig.every(READING_SECONDS)) {
            return;
        }
        Work work = new Work(
                onASecondary ? 0 : reads.count(),
                0,
                0,
                0,
                Optional.of(new Work.Cursors(onASecondary ? 0 : examined, 0, 0, 0)));
        CollectionStats stats =
                new CollectionStats(now, ORDERS, false, Map.of("a", Facts.part(200 * DOCUMENTS, DOCUMENTS, work)));
        rig.emit(
                topology,
                Facts.catalog(ORDERS),
                stats,
                new QueryWork(now, READING_SECONDS, List.copyOf(rows), 0),
                new MemberWork(
                        now,
                        MEMBER,
                        !onASecondary,
                        READING_SECONDS,
                        false,
                        Map.of(Vital.DOCUMENTS_EXAMINED, examined),
                        withoutTop
                                ? Map.of()
                                : Map.of(
                                        new Traffic(ORDERS, Traffic.Kind.FIND),
                                        reads,
                                        new Traffic(ORDERS, Traffic.Kind.INSERT),
                                        new Timing(writesPerSecond, 1e-4 * writesPerSecond).times(READING_SECONDS))),
                new CollectionWork(stats, OptionalLong.of(now - 1000 * READING_SECONDS), Map.of("a", work), false),
                new IndexNames(
                        now,
                        ORDERS,
                        Indexes.read(now, indexes).names().stream().sorted().toList()));
        rows.clear();
        reads = Timing.NONE;
        examined = 0;
    }

    /** The plan cache holds a plan, made at this time. */
    void caches(Shape shape, Plan plan, long createdMillis) {
        if (rig.every(20)) {
            rig.emit(new CachedPlans(
                    rig.millis(),
                    ORDERS,
                    List.of(new CachedPlans.Entry(shape.search(), plan, "0A1B2C3D", createdMillis))));
        }
    }

    public Observation answer(Probe probe) {
        if (probe instanceof IndexCheck check) {
            return new IndexCheck.Found(
                    rig.millis(),
                    check,
                    Optional.of(Indexes.read(rig.millis(), indexes)),
                    Optional.of(new IndexCheck.Sample(300, arrays, Set.copyOf(check.paths()))));
        }
        if (!(probe instanceof Selectivity.Find find)) {
            return null;
        }
        Map<String, Double> all = find.shapes().stream()
                .flatMap(shape -> shape.paths().stream())
                .distinct()
                .collect(Collectors.toMap(path -> path, path -> shares.getOrDefault(path, 0.001)));
        return new Selectivity(
                rig.millis(),
                find,
                find.shapes().stream()
                        .collect(Collectors.toMap(
                                shape -> shape,
                                shape -> new Selectivity.Estimate(
                                        all, 1, shape.sort().isEmpty() ? 0 : 20))),
                all.keySet().stream()
                        .collect(Collectors.toMap(path -> path, path -> new Selectivity.Values(all.get(path), 8, 1))),
                new IndexCheck.Sample(1000, arrays, all.keySet()));
    }
}
