package io.mongowatch.source.load;

import static io.mongowatch.parse.Bson.doc;
import static java.time.Duration.ofMinutes;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.load.CollectionTimes;
import io.mongowatch.parse.load.Counters;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.source.EngineLink;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Reads one member's counters, and those of its collections, and gives what has been added since the last time. */
final class CounterReader {
    private static final BsonDocument STATUS = Commands.serverStatus("shardingStatistics");

    /** The reply to {@code top} has half a kilobyte for each collection, and cannot be narrowed. */
    private static final int MAX_COLLECTIONS = 2000;

    /** The last reading of each member is kept, so all members together may have only so many. */
    private static final int MAX_COLLECTIONS_IN_ALL = 6000;

    private final EngineLink engine;

    /** Rests only after the server was found to refuse, or to collect nothing. */
    private final Cadence diagnosticData = Cadence.every(ofMinutes(1));

    private @Nullable Counters last;
    private Optional<CollectionTimes> lastTimes = Optional.empty();
    private long lastTimesMillis;

    CounterReader(EngineLink engine) {
        this.engine = engine;
    }

    Future<MemberWork> read(Gateway server, MemberId member, int allMembers) {
        int mostCollections = Math.min(MAX_COLLECTIONS, MAX_COLLECTIONS_IN_ALL / allMembers);
        return counters(server)
                .compose(counters -> (counters.vitals().getOrDefault(Vital.COLLECTIONS, 0.0) <= mostCollections
                                ? times(server)
                                : Future.succeededFuture(Optional.<CollectionTimes>empty()))
                        .map(times -> work(member, counters, times)));
    }

    /** The server's own sample of the last second costs less than a status, and has the host's figures too. */
    private Future<Counters> counters(Gateway server) {
        if (!diagnosticData.isDue(engine.now())) {
            return server.admin(STATUS).map(Counters::ofStatus);
        }
        return server.admin(doc("getDiagnosticData", 1))
                .map(Counters::ofDiagnosticData)
                .recover(failure -> ServerError.of(failure).code() == ServerError.UNREACHABLE
                        ? Future.failedFuture(failure)
                        : Future.succeededFuture(Optional.empty()))
                .compose(found -> found.filter(this::isFresh)
                        .map(Future::succeededFuture)
                        .orElseGet(() -> {
                            diagnosticData.rest(engine.now());
                            return counters(server);
                        }));
    }

    /** A server that has stopped collecting goes on giving its last sample. */
    private boolean isFresh(Counters found) {
        return last == null || found.uptimeSeconds() > last.uptimeSeconds() + 1;
    }

    /** Where it has worked, a failure fails the reading, since the collections would otherwise look idle. */
    private Future<Optional<CollectionTimes>> times(Gateway server) {
        return server.admin(doc("top", 1))
                .map(reply -> Optional.of(CollectionTimes.of(reply, engine.tuning()::watches)))
                .recover(failure ->
                        lastTimes.isEmpty() || ServerError.of(failure).isRefusal()
                                ? Future.succeededFuture(Optional.empty())
                                : Future.failedFuture(failure));
    }

    private MemberWork work(MemberId member, Counters counters, Optional<CollectionTimes> times) {
        long now = engine.now();
        // The whole member's reads and writes are counted differently with the collections' times and without.
        Counters earlier =
                last != null && counters.follows(last) && times.isPresent() == lastTimes.isPresent() ? last : null;
        Counters done = earlier == null ? counters : counters.since(earlier);
        Map<Traffic, Timing> traffic = new HashMap<>(done.traffic());
        // The diagnostic data may be a second old, so the two readings cover slightly different times.
        double scale = earlier == null ? 1 : done.uptimeSeconds() * 1000 / Math.max(1, now - lastTimesMillis);
        Optional<CollectionTimes> before = earlier == null ? Optional.of(CollectionTimes.NONE) : lastTimes;
        times.ifPresent(latest -> before.ifPresent(known -> traffic.putAll(latest.since(known, scale))));
        Map<Vital, Double> vitals = new HashMap<>(done.vitals());
        engine.inventory()
                .last(HostLimits.class, member)
                .ifPresent(host -> host.cores().ifPresent(cores -> vitals.putIfAbsent(Vital.CORES, cores)));
        last = counters;
        lastTimes = times;
        lastTimesMillis = now;
        return new MemberWork(now, member, counters.primary(), done.uptimeSeconds(), earlier == null, vitals, traffic);
    }
}
