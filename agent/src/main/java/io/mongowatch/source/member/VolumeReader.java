package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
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
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads how full one member's file systems are. {@code dbStats} measures that of the database which is asked, and with
 * {@code directoryPerDB} each may be mounted on its own. It also visits all of the database's collections, so each
 * database is asked seldom, and only one on each file system is asked every time.
 */
final class VolumeReader {
    private static final long READ_MILLIS = 20_000;
    private static final long SURVEY_MILLIS = 3_600_000;
    private static final int SURVEYED_PER_READ = 20;
    private static final int MAX_VOLUMES = 16;

    /** The server does not name a file system. Two readings a moment apart are of one if they agree this well. */
    private static final double SAME_WITHIN = 0.001;

    /** A table's file name shows the layout, which saves the grant that reading the server's options takes. */
    private static final Pattern IN_DATABASE_DIRECTORY = Pattern.compile("table:[^/]+/collection[-/]");

    private static final Namespace OPLOG = new Namespace("local", "oplog.rs");

    private final SourceContext context;
    private final Map<String, Long> surveyedMillis = new HashMap<>();
    private List<String> mounted = List.of();
    private Optional<Boolean> directoryPerDatabase = Optional.empty();
    private boolean refusedDirectly;
    private long dueMillis;

    VolumeReader(SourceContext context) {
        this.context = context;
    }

    /** Starts a read if one is due. It reports its own outcome, so that it keeps no other figure waiting. */
    void keepUp(Gateway gateway, MemberId member, Reply status) {
        if (context.now() < dueMillis) {
            return;
        }
        dueMillis = Long.MAX_VALUE;
        List<Volumes.Volume> found = new ArrayList<>();
        gateway.admin(doc("dbStats", 1))
                .map(stats ->
                        found.add(new Volumes.Volume("", stats.number("fsUsedSize"), stats.number("fsTotalSize"))))
                .compose(read -> readLayout(gateway, status.has("oplog"))
                        .compose(apart ->
                                apart ? readDatabases(gateway, member, status, found) : Future.succeededFuture(true))
                        .otherwise(false))
                .onComplete(complete -> {
                    dueMillis = context.now() + READ_MILLIS;
                    context.emit(
                            complete.succeeded()
                                    ? new Volumes(
                                            context.now(),
                                            member,
                                            MemberParser.isPrimary(status),
                                            List.copyOf(found),
                                            complete.result())
                                    : new ReadFailure(Volumes.class, member, reason(ServerError.of(complete.cause()))));
                });
    }

    /** Only a restart can change the layout. */
    void restarted() {
        directoryPerDatabase = Optional.empty();
        refusedDirectly = false;
        surveyedMillis.clear();
    }

    private static String reason(ServerError error) {
        return error.code() == ServerError.UNAUTHORIZED
                ? "missing grant: dbStats, on the member itself"
                : error.reason();
    }

    private Future<Boolean> readLayout(Gateway gateway, boolean hasOplog) {
        Optional<Namespace> any = hasOplog
                ? Optional.of(OPLOG)
                : context.inventory.collections().keySet().stream().findAny();
        if (directoryPerDatabase.isPresent() || any.isEmpty()) {
            return Future.succeededFuture(directoryPerDatabase.orElse(false));
        }
        return gateway.first(
                        any.get().database(),
                        Commands.aggregate(
                                any.get().collection(),
                                doc("$collStats", doc("storageStats", doc())),
                                doc("$project", doc("uri", "$storageStats.wiredTiger.uri"))))
                .map(table -> IN_DATABASE_DIRECTORY.matcher(table.text("uri")).find())
                .onSuccess(apart -> directoryPerDatabase = Optional.of(apart));
    }

    /** Adds the further file systems, and says whether that is all of them. */
    private Future<Boolean> readDatabases(Gateway gateway, MemberId member, Reply status, List<Volumes.Volume> found) {
        Topology topology = context.inventory.topology();
        // The config servers hold no user's database, unless they are a shard too.
        Optional<Topology.Shard> shard = topology.shards().stream()
                .filter(each -> each.name().equals(member.shard()))
                .findFirst();
        Set<String> databases = context.inventory.collections().keySet().stream()
                .map(Namespace::database)
                .filter(database -> shard.isPresent() || !topology.isSharded())
                .collect(Collectors.toCollection(TreeSet::new));
        if (status.has("oplog")) {
            databases.add(OPLOG.database());
        }
        surveyedMillis.keySet().retainAll(databases);
        List<String> asked = Stream.concat(
                        mounted.stream(),
                        databases.stream()
                                .filter(database -> surveyDueMillis(database) <= context.now())
                                .sorted(Comparator.comparingLong(this::surveyDueMillis))
                                .limit(SURVEYED_PER_READ))
                .distinct()
                .toList();
        Set<String> failed = new HashSet<>();
        return SourceContext.inTurn(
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
        boolean routed = context.inventory.topology().isSharded() && !database.equals(OPLOG.database());
        if (routed && refusedDirectly) {
            return primaryOf
                    .map(shard -> RoutedDbStats.of(context, shard, database))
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
        surveyedMillis.put(database, context.now());
        // A member that does not hold the database reports zero.
        Volumes.Volume volume =
                new Volumes.Volume(database, stats.numberOr(0, "fsUsedSize"), stats.numberOr(0, "fsTotalSize"));
        if (volume.totalBytes() > 0
                && found.size() < MAX_VOLUMES
                && found.stream().noneMatch(known -> isSame(known, volume))) {
            found.add(volume);
        }
    }

    private static boolean isSame(Volumes.Volume one, Volumes.Volume other) {
        double tolerance = SAME_WITHIN * one.totalBytes();
        return Math.abs(one.totalBytes() - other.totalBytes()) <= tolerance
                && Math.abs(one.usedBytes() - other.usedBytes()) <= tolerance;
    }
}
