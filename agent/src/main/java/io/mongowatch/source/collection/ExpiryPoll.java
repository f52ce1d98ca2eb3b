package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.TtlIndex;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Finds TTL indexes, a few collections at a time, and counts through each index what should have expired. */
public final class ExpiryPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("expiry")
            .offers(Expiry.class)
            .needs(Grant.Resource.DATABASES, "listIndexes", "find")
            .polled(ofSeconds(5));

    private static final int PER_ROUND = 5;

    private static final long NO_INDEX_MILLIS = 600_000;
    private static final long HEALTHY_MILLIS = 120_000;
    private static final long BEHIND_MILLIS = 30_000;
    /** The monitor runs once a minute, so a healthy index has no key this far past its time. */
    private static final long GRACE_MILLIS = 180_000;

    private static final int DEEP_COUNT = 200_000;
    private static final long DEEP_COUNT_MILLIS = 600_000;

    private final EngineLink engine;
    private final Servers servers;
    private final CollectionReads reads;
    private final Examination examination;
    private final Definitions definitions;

    /** Keeps the rest that each collection is to have. */
    private final Rotation<Long> rotation;

    private final Map<List<Object>, Point> deepCounts = new BoundedMap<>(200);

    public ExpiryPoll(EngineLink engine, Servers servers, CollectionReads reads, Examination examination) {
        this.engine = engine;
        this.servers = servers;
        this.reads = reads;
        this.examination = examination;
        definitions = new Definitions(servers, reads);
        rotation = new Rotation<>(engine, SPEC::reason, List.of(Expiry.class));
    }

    @Override
    public Future<String> read() {
        Stream<CollectionStats> due = rotation.due(
                rotation.retainReadable(wanted(), reads),
                stats -> rotation.kept(stats.namespace()).orElse(BEHIND_MILLIS));
        return rotation.visit(
                        due.limit(examination.perRound(PER_ROUND)),
                        stats -> read(stats).map(ExpiryPoll::restMillis))
                .compose(done -> rotation.verdict());
    }

    private List<CollectionStats> wanted() {
        return engine.inventory()
                .all(CollectionStats.class)
                .filter(Expiry::isReadOf)
                .toList();
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), stats -> rotation.isSettled(stats.namespace())));
    }

    private static long restMillis(Expiry last) {
        if (last.indexes().isEmpty()) {
            return NO_INDEX_MILLIS;
        }
        return last.indexes().stream().anyMatch(index -> index.expired() + index.undated() >= Expiry.MIN_DOCUMENTS)
                ? BEHIND_MILLIS
                : HEALTHY_MILLIS;
    }

    private Future<Expiry> read(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        List<Expiry.OfIndex> found = new ArrayList<>();
        return definitions.indexes(namespace).compose(indexes -> {
            List<TtlIndex> all = TtlIndex.among(indexes);
            // A time series expires whole buckets, so its partial TTL indexes cannot be counted through.
            List<TtlIndex> countable = all.stream()
                    .filter(index -> !index.hidden() && !stats.isTimeSeries())
                    .toList();
            Future<Reply> options = stats.isTimeSeries() || TtlIndex.isClustered(indexes)
                    ? definitions.options(namespace)
                    : Future.succeededFuture(Reply.EMPTY);
            return options.map(own -> Stream.concat(countable.stream(), TtlIndex.ofCollection(own))
                            .toList())
                    .compose(chosen -> Steps.inTurn(
                            chosen, index -> count(namespace, index).onSuccess(found::add)))
                    .map(done -> new Expiry(engine.now(), namespace, List.copyOf(found), countable.size() < all.size()))
                    .onSuccess(engine::emit);
        });
    }

    private Future<Expiry.OfIndex> count(Namespace namespace, TtlIndex index) {
        long expiredBefore = servers.clocks().serverNow(ServerClocks.ROUTER) - (long) (index.seconds() * 1000);
        long overdueBefore = expiredBefore - GRACE_MILLIS;
        BsonDocument countFew = through(namespace, index, index.countBefore(overdueBefore, Expiry.MIN_DOCUMENTS));
        return countUndated(namespace, index)
                .compose(undated -> reads.lookUp(Priority.ROUTINE, namespace, countFew)
                        .compose(few -> {
                            Future<Double> expired = TtlIndex.documents(few) < Expiry.MIN_DOCUMENTS
                                    ? Future.succeededFuture(TtlIndex.documents(few))
                                    : countDeeply(namespace, index, overdueBefore);
                            return expired.map(all -> new Expiry.OfIndex(
                                    index.name(),
                                    index.path(),
                                    all,
                                    all == Expiry.MIN_DOCUMENTS || all == DEEP_COUNT,
                                    TtlIndex.secondsBefore(expiredBefore, few),
                                    undated));
                        }));
    }

    private static BsonDocument through(Namespace namespace, TtlIndex index, List<BsonDocument> stages) {
        BsonDocument command = Aggregation.on(namespace, stages);
        return index.name().isEmpty() ? command : command.append("hint", new BsonString(index.name()));
    }

    /** Without an index this search would be a scan. */
    private Future<Double> countUndated(Namespace namespace, TtlIndex index) {
        return index.name().isEmpty()
                ? Future.succeededFuture(0.0)
                : reads.lookUp(
                                Priority.ROUTINE,
                                namespace,
                                through(namespace, index, index.countUndated(Expiry.MIN_DOCUMENTS)))
                        .map(TtlIndex::documents);
    }

    /** It is costly, so it is seldom done. If it runs out of time or budget, the first thousand stand. */
    private Future<Double> countDeeply(Namespace namespace, TtlIndex index, long beforeMillis) {
        List<Object> key = List.of(namespace, index.name());
        Point last = deepCounts.get(key);
        if (last != null && engine.now() - last.atMillis() < DEEP_COUNT_MILLIS) {
            return Future.succeededFuture(last.value());
        }
        BsonDocument command = through(namespace, index, index.countBefore(beforeMillis, DEEP_COUNT));
        return reads.admitCached(BackgroundBudget.Reader.PROBES, namespace)
                .compose(read -> read.listOnPrimaries(command, rows -> 0))
                .map(TtlIndex::documents)
                .otherwise((double) Expiry.MIN_DOCUMENTS)
                .onSuccess(count -> deepCounts.put(key, new Point(engine.now(), count)));
    }
}
