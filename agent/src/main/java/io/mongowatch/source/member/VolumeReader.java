package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.DiskParser;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Reads how full one member's file systems are. {@code dbStats} measures that of the database which is asked, and with
 * {@code directoryPerDB} each may be mounted on its own. It also visits all of the database's collections, so each
 * database is asked seldom, and only one on each file system is asked every time.
 */
final class VolumeReader {
    private static final long SURVEY_MILLIS = 3_600_000;
    private static final int SURVEYED_PER_READ = 20;
    private static final int MAX_VOLUMES = 16;

    /** The server does not name a file system. Two readings a moment apart are of one if they agree this well. */
    private static final double SAME_WITHIN = 0.001;

    private static final Namespace OPLOG = new Namespace("local", "oplog.rs");

    private final EngineLink engine;
    private final Servers servers;
    private final Cadence cadence = Cadence.every(ofSeconds(20));
    private final Map<String, Long> surveyedMillis = new HashMap<>();
    private List<String> mounted = List.of();
    private Optional<Boolean> directoryPerDatabase = Optional.empty();
    private boolean refusedDirectly;
    private boolean reading;

    VolumeReader(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    /** Starts a read if one is due. It reports its own outcome, so that it keeps no other figure waiting. */
    void keepUp(Gateway gateway, MemberId member, Reply status) {
        if (reading || !cadence.isDue(engine.now())) {
            return;
        }
        reading = true;
        List<Volumes.Volume> found = new ArrayList<>();
        gateway.admin(doc("dbStats", 1))
                .map(stats -> found.add(DiskParser.requiredVolume("", stats)))
                .compose(read -> readLayout(gateway, MemberParser.hasOplog(status))
                        .compose(apart ->
                                apart ? readDatabases(gateway, member, status, found) : Future.succeededFuture(true))
                        .otherwise(false))
                .onComplete(complete -> {
                    reading = false;
                    cadence.rest(engine.now());
                    engine.emit(
                            complete.succeeded()
                                    ? new Volumes(
                                            engine.now(),
                                            member,
                                            MemberParser.isPrimary(status),
                                            List.copyOf(found),
                                            complete.result())
                                    : failure(member, ServerError.of(complete.cause())));
                });
    }

    /** Only a restart can change the layout. */
    void restarted() {
        directoryPerDatabase = Optional.empty();
        refusedDirectly = false;
        surveyedMillis.clear();
    }

    private static ReadFailure failure(MemberId member, ServerError error) {
        String reason = error.code() == ServerError.UNAUTHORIZED
                ? "missing grant: dbStats, on the member itself"
                : error.reason();
        return new ReadFailure(Volumes.class, member, reason, error.obstacle());
    }

    private Future<Boolean> readLayout(Gateway gateway, boolean hasOplog) {
        Optional<Namespace> any = hasOplog
                ? Optional.of(OPLOG)
                : engine.inventory().collections().keySet().stream().findAny();
        if (directoryPerDatabase.isPresent() || any.isEmpty()) {
            return Future.succeededFuture(directoryPerDatabase.orElse(false));
        }
        BsonDocument command =
                Commands.storageStats(any.get().collection(), doc("uri", "$storageStats.wiredTiger.uri"));
        return gateway.first(any.get().database(), command)
                .map(DiskParser::hasDirectoryPerDatabase)
                .onSuccess(apart -> directoryPerDatabase = Optional.of(apart));
    }

    /** Adds the further file systems, and says whether that is all of them. */
    private Future<Boolean> readDatabases(Gateway gateway, MemberId member, Reply status, List<Volumes.Volume> found) {
        Topology topology = engine.topology();
        // The config servers hold no user's database, unless they are a shard too.
        Optional<Topology.Shard> shard = topology.shards().stream()
                .filter(each -> each.name().equals(member.shard()))
                .findFirst();
        Set<String> databases = engine.inventory().collections().keySet().stream()
                .map(Namespace::database)
                .filter(database -> shard.isPresent() || !topology.isSharded())
                .collect(Collectors.toCollection(TreeSet::new));
        if (MemberParser.hasOplog(status)) {
            databases.add(OPLOG.database());
        }
        surveyedMillis.keySet().retainAll(databases);
        List<String> asked = Stream.concat(
                        mounted.stream(),
                        databases.stream()
                                .filter(database -> surveyDueMillis(database) <= engine.now())
                                .sorted(Comparator.comparingLong(this::surveyDueMillis))
                                .limit(SURVEYED_PER_READ))
                .distinct()
                .toList();
        Set<String> failed = new HashSet<>();
        return Steps.inTurn(
                        asked,
                        database -> ask(gateway, shard.filter(unused -> MemberParser.isPrimary(status)), database)
                                .onSuccess(stats -> take(database, stats, found))
                                .onFailure(failure -> failed.add(database))
                                .otherwiseEmpty())
                .map(done -> {
                    mounted = asked.stream()
                            .filter(database -> (failed.contains(database) && mounted.contains(database))
                                    || found.stream()
                                            .anyMatch(
                                                    volume -> volume.database().equals(database)))
                            .toList();
                    return failed.isEmpty()
                            && found.size() < MAX_VOLUMES
                            && surveyedMillis.keySet().containsAll(databases);
                });
    }

    /**
     * From 8.0 a shard's member refuses to be asked directly about a user's database. Mongos then answers for the
     * primary, and a secondary's list stays incomplete.
     */
    private Future<Reply> ask(Gateway gateway, Optional<Topology.Shard> primaryOf, String database) {
        boolean routed = engine.topology().isSharded() && !database.equals(OPLOG.database());
        if (routed && refusedDirectly) {
            return primaryOf
                    .map(shard -> servers.dbStats(database).map(stats -> DiskParser.partOf(shard, stats)))
                    .orElseGet(() -> Future.failedFuture("only mongos may ask"));
        }
        return gateway.run(database, doc("dbStats", 1)).recover(failure -> {
            if (!routed || ServerError.of(failure).code() != ServerError.UNAUTHORIZED) {
                return Future.failedFuture(failure);
            }
            refusedDirectly = true;
            return ask(gateway, primaryOf, database);
        });
    }

    private long surveyDueMillis(String database) {
        return surveyedMillis.getOrDefault(database, 0L) + SURVEY_MILLIS;
    }

    private void take(String database, Reply stats, List<Volumes.Volume> found) {
        surveyedMillis.put(database, engine.now());
        DiskParser.volume(database, stats)
                .filter(volume ->
                        found.size() < MAX_VOLUMES && found.stream().noneMatch(known -> isSame(known, volume)))
                .ifPresent(found::add);
    }

    private static boolean isSame(Volumes.Volume one, Volumes.Volume other) {
        double tolerance = SAME_WITHIN * one.totalBytes();
        return Math.abs(one.totalBytes() - other.totalBytes()) <= tolerance
                && Math.abs(one.usedBytes() - other.usedBytes()) <= tolerance;
    }
}
