package io.mongowatch.source.load;

import io.mongowatch.model.Identity;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.ReadKey;
import io.mongowatch.model.load.Wait;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.load.SampleRow;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.CollectionActivity;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.mongowatch.source.collection.WriteTargets;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.operation.ShapeLedger;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Takes samples, straight from a member or through the router, and passes on what they show. */
public final class Sightings {
    /** A sample stands for the time since the one before. After a longer pause, the rest of that time is unseen. */
    private static final long MAX_STANDS_FOR_MILLIS = 30_000;

    private static final long DIRECT_LASTS_MILLIS = 60_000;

    /** Listing the idle sessions costs more, so that is done only while they may be in someone's way. */
    private static final long HOLDERS_WANTED_MILLIS = 15_000;

    private final EngineLink engine;
    private final Servers servers;
    private final ShapeLedger shapes;
    private final CollectionActivity activity;
    private final WriteTargets targets;
    private final Map<MemberId, Member> members = new HashMap<>();

    private static final class Member {
        long sampledMillis;
        long directMillis;
        long hinderedMillis;

        /** Whether the next sample asks whose the newest connection is, and the number of the last that was. */
        boolean asksWhoConnects;

        double newestConnection;

        final ExaminedShares examined = new ExaminedShares();
        final Familiarity familiarity = new Familiarity();
    }

    public Sightings(
            EngineLink engine, Servers servers, ShapeLedger shapes, CollectionActivity activity, WriteTargets targets) {
        this.engine = engine;
        this.servers = servers;
        this.shapes = shapes;
        this.activity = activity;
        this.targets = targets;
    }

    /** Gives the number of active operations. */
    Future<Double> sampleMember(ReplicaSet set, String host, Gateway gateway) {
        Optional<MemberId> id = set.memberId(host);
        Member member = id.map(this::member).orElseGet(Member::new);
        boolean hindered = engine.now() - member.hinderedMillis < HOLDERS_WANTED_MILLIS;
        return whoConnects(member, gateway)
                .compose(connecting -> OperationSampler.sample(gateway, hindered)
                        .onFailure(failure -> member.directMillis = 0)
                        .map(rows -> {
                            member.directMillis = engine.now();
                            take(id, set.hosts().get(0).equals(host), rows, connecting);
                            return rows.stream().mapToDouble(SampleRow::count).sum();
                        }));
    }

    /** Empty unless a connection has been opened since it last asked, and is still there. */
    private static Future<List<LoadSample.Holder>> whoConnects(Member member, Gateway gateway) {
        if (!member.asksWhoConnects) {
            return Future.succeededFuture(List.of());
        }
        member.asksWhoConnects = false;
        return OperationSampler.NEWEST_CONNECTION
                .list(gateway)
                .map(rows -> {
                    if (rows.isEmpty() || rows.get(0).number("connectionId") <= member.newestConnection) {
                        return List.<LoadSample.Holder>of();
                    }
                    member.newestConnection = rows.get(0).number("connectionId");
                    Activity logins = Activity.logins(rows.get(0).text("appName"));
                    return List.of(new LoadSample.Holder(logins, LoadSample.Hold.NEWEST_CONNECTION));
                })
                .otherwise(List.of());
    }

    /** Whether a sample through the router would show no primary that is not sampled anyway. */
    public boolean reachesEveryPrimary() {
        members.values().removeIf(member -> engine.now() - member.sampledMillis > DIRECT_LASTS_MILLIS);
        return !servers.shards().isEmpty()
                && servers.shards().stream()
                        .allMatch(set -> primaryOf(set.shard)
                                .map(members::get)
                                .filter(member -> member.directMillis != 0)
                                .isPresent());
    }

    /** Samples the primaries. */
    public Future<Void> sampleThroughRouter() {
        return OperationSampler.sample(servers.router(Priority.ROUTINE), false)
                .onSuccess(rows -> {
                    Map<String, List<SampleRow>> byShard = new HashMap<>();
                    engine.topology().shards().forEach(shard -> byShard.put(shard.name(), new ArrayList<>()));
                    rows.forEach(each -> byShard.computeIfAbsent(servers.shardOf(each.row()), name -> new ArrayList<>())
                            .add(each));
                    byShard.forEach((shard, own) -> take(primaryOf(shard), true, own, List.of()));
                })
                .mapEmpty();
    }

    private Optional<MemberId> primaryOf(String shard) {
        return servers.replicaSet(shard).flatMap(set -> set.memberId(set.hosts().get(0)));
    }

    private Member member(MemberId id) {
        return members.computeIfAbsent(id, unused -> new Member());
    }

    /** A member whose name is not known yet adds to the shapes, and not to the load. */
    private void take(
            Optional<MemberId> id, boolean primary, List<SampleRow> rows, List<LoadSample.Holder> connecting) {
        long now = engine.now();
        Member member = id.map(this::member).orElseGet(Member::new);
        long standsForMillis = now - member.sampledMillis;
        double seconds = (standsForMillis > MAX_STANDS_FOR_MILLIS ? 1000 : standsForMillis) / 1000.0;
        member.sampledMillis = now;
        shapes.beginSample(now, MAX_STANDS_FOR_MILLIS);
        for (SampleRow row : rows) {
            member.examined.ran(row.isRunning() ? seconds * row.count() : 0);
            row.run()
                    .filter(run -> !run.appName().equals(Identity.APP_NAME)
                            && !run.shape().namespace().collection().isEmpty()
                            && engine.tuning().watches(run.shape().namespace()))
                    .ifPresent(run -> {
                        takeShape(row, run, seconds, primary, member);
                        id.ifPresent(known -> takeKey(row, run.shape().namespace(), known.shard()));
                    });
        }
        id.map(known -> loadOf(known, seconds, SampleRow.withEachBuildOnce(rows), connecting))
                .ifPresent(sample -> {
                    if (sample.active().stream()
                            .anyMatch(seen -> seen.state() == Wait.LOCK || seen.state() == Wait.WRITE_CONFLICT)) {
                        member.hinderedMillis = now;
                    }
                    engine.emit(sample);
                });
    }

    /** One that waits for a lock takes none of the server's time, and may be no more than a bystander. */
    private void takeShape(SampleRow row, OperationRun run, double seconds, boolean primary, Member member) {
        activity.usedBy(run.shape());
        if (row.waitsForALock()) {
            return;
        }
        shapes.caught(run, engine.now(), row.cost(seconds), row.serverHash());
        member.familiarity.caught(run);
        if (row.isWhole()) {
            shapes.examples.note(run);
        }
        if (primary) {
            targets.consider(run.shape(), run.plan(), run.seconds(), run.filter());
        }
        if (row.isRunning()) {
            member.examined.caught(run, row.cost(seconds), primary);
        }
    }

    private void takeKey(SampleRow row, Namespace namespace, String shard) {
        Optional.ofNullable(engine.inventory().sharded().get(namespace))
                .flatMap(collection -> row.valueRead(collection.keyFields().get(0)))
                .ifPresent(value -> engine.emit(new ReadKey(namespace, shard, value)));
    }

    private LoadSample loadOf(MemberId id, double seconds, List<SampleRow> rows, List<LoadSample.Holder> connecting) {
        Predicate<Namespace> watched = engine.tuning()::watches;
        boolean shortOfTickets = engine.inventory()
                .last(MemberWork.class, id)
                .filter(MemberWork::isShortOfTickets)
                .isPresent();
        return new LoadSample(
                engine.now(),
                id,
                seconds,
                rows.stream()
                        .flatMap(row -> row.sighting(watched, shortOfTickets).stream())
                        .toList(),
                Stream.concat(rows.stream().flatMap(row -> row.holder(watched).stream()), connecting.stream())
                        .toList());
    }

    int wantedSamples(MemberWork work) {
        return member(work.subject()).familiarity.wantedSamples(work);
    }

    /** Takes a reading of a member's counters. */
    void counted(MemberWork work) {
        Member member = member(work.subject());
        member.asksWhoConnects = work.takesManyConnections();
        if (!member.asksWhoConnects) {
            // A restart numbers them from one again.
            member.newestConnection = 0;
        }
        member.examined.share(work, (run, done) -> shapes.inferred(run, engine.now(), done));
    }
}
