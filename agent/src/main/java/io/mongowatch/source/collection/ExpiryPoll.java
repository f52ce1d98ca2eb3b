package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Finds TTL indexes, a few collections at a time, and counts through each index what should have expired. */
public final class ExpiryPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("expiry")
            .offers(Expiry.class)
            .needs(Grant.Resource.DATABASES, "listIndexes", "find")
            .polled(ofSeconds(5), ExpiryPoll::new);

    private static final int PER_ROUND = 5;

    private static final long NO_INDEX_MILLIS = 600_000;
    private static final long HEALTHY_MILLIS = 120_000;
    private static final long BEHIND_MILLIS = 30_000;
    /** The monitor runs once a minute, so a healthy index has no key this far past its time. */
    private static final long GRACE_MILLIS = 180_000;

    private static final int DEEP_COUNT = 200_000;
    private static final long DEEP_COUNT_MILLIS = 600_000;

    private final SourceContext context;
    private final Rotation rotation;
    private final Map<List<Object>, Point> deepCounts = new BoundedMap<>(200);

    ExpiryPoll(SourceContext context) {
        this.context = context;
        rotation = new Rotation(context, SPEC, List.of(Expiry.class));
    }

    @Override
    public Future<String> read() {

        List<CollectionStats> due = rotation.retainReadable(wanted()).stream()
                .filter(stats -> dueMillis(stats.namespace()) <= context.now())
                .sorted(Comparator.comparingLong(stats -> dueMillis(stats.namespace())))
                .limit(context.examination.perRound(PER_ROUND))
                .toList();
        return SourceContext.inTurn(due, stats -> rotation.note(stats.namespace(), readOne(stats)))
                .compose(done -> rotation.verdict());
    }

    private List<CollectionStats> wanted() {
        return context.inventory
                .all(CollectionStats.class)
                .filter(Expiry::isReadOf)
                .toList();
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), stats -> rotation.isSettled(stats.namespace())));
    }

    private long dueMillis(Namespace namespace) {
        long rest = context.inventory
                .current(Expiry.class, namespace, context.now())
                .map(last -> last.indexes().isEmpty()
                        ? NO_INDEX_MILLIS
                        : last.indexes().stream()
                                        .anyMatch(index -> index.expired() + index.undated() >= Expiry.MIN_DOCUMENTS)
                                ? BEHIND_MILLIS
                                : HEALTHY_MILLIS)
                .orElse(BEHIND_MILLIS);
        return rotation.triedMillis(namespace) + rest;
    }

    private Future<Void> readOne(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        List<Expiry.OfIndex> found = new ArrayList<>();
        return IndexList.read(context, namespace).compose(indexes -> {
            List<Reply> expiring = indexes.stream().filter(ExpiryPoll::expires).toList();
            boolean clustered = stats.isTimeSeries() || indexes.stream().anyMatch(index -> index.isTrue("clustered"));
            Future<Stream<Reply>> own = clustered ? ownExpiry(namespace) : Future.succeededFuture(Stream.empty());
            // A time series expires whole buckets, so its partial TTL indexes cannot be counted through.
            Predicate<Reply> countable = index -> !index.isTrue("hidden") && !stats.isTimeSeries();
            return own.compose(more -> SourceContext.inTurn(
                            Stream.concat(expiring.stream().filter(countable), more)
                                    .toList(),
                            index -> count(namespace, index).onSuccess(found::add)))
                    .onSuccess(done -> context.emit(new Expiry(
                            context.now(),
                            namespace,
                            List.copyOf(found),
                            !expiring.stream().allMatch(countable))));
        });
    }

    private static boolean expires(Reply index) {
        return index.numberOr(-1, "expireAfterSeconds") >= 0
                && index.child("key").bson().size() == 1
                && !index.isTrue("clustered");
    }

    /** The collection's own expiry, if it has one, in the form of an index without a name. */
    private Future<Stream<Reply>> ownExpiry(Namespace namespace) {
        return context.router()
                .first(namespace.database(), doc("listCollections", 1, "filter", doc("name", namespace.collection())))
                .map(entry -> {
                    Reply series = entry.child("options", "timeseries");
                    String path = series.has("timeField") ? series.text("timeField") : "_id";
                    // A bucket goes only once its newest possible measurement has expired.
                    return entry.optional("options", "expireAfterSeconds").stream()
                            .mapToObj(seconds -> new Reply(doc("key", doc(path, 1), "expireAfterSeconds", (long)
                                    (seconds + series.numberOr(0, "bucketMaxSpanSeconds")))));
                });
    }

    private Future<Expiry.OfIndex> count(Namespace namespace, Reply index) {
        String name = index.text("name");
        String path = index.child("key").bson().getFirstKey();
        long expiredBefore =
                context.clocks.serverNow(ServerClocks.ROUTER) - (long) (index.number("expireAfterSeconds") * 1000);
        BsonDocument overdue = doc("$lt", new BsonDateTime(expiredBefore - GRACE_MILLIS));
        // Without an index that search would be a scan.
        Future<Reply> notDates = name.isEmpty()
                ? Future.succeededFuture(Reply.EMPTY)
                : matching(namespace, index, doc("$type", array("string", "number")), Expiry.MIN_DOCUMENTS);
        return notDates.compose(undated -> matching(namespace, index, overdue, Expiry.MIN_DOCUMENTS)
                .compose(first -> {
                    double few = first.numberOr(0, "documents");
                    double age = first.value("oldest") instanceof BsonDateTime oldest
                            ? (expiredBefore - oldest.getValue()) / 1000.0
                            : 0;
                    return (few < Expiry.MIN_DOCUMENTS
                                    ? Future.succeededFuture(few)
                                    : countDeeply(namespace, index, overdue))
                            .map(all -> new Expiry.OfIndex(
                                    name,
                                    path,
                                    all,
                                    all == Expiry.MIN_DOCUMENTS || all == DEEP_COUNT,
                                    age,
                                    undated.numberOr(0, "documents")));
                }));
    }

    /** It is costly, so it is seldom done. If it runs out of time, the first thousand stand. */
    private Future<Double> countDeeply(Namespace namespace, Reply index, BsonDocument overdue) {
        List<Object> key = List.of(namespace, index.text("name"));
        Point last = deepCounts.get(key);
        return last != null && context.now() - last.atMillis() < DEEP_COUNT_MILLIS
                ? Future.succeededFuture(last.value())
                : matching(namespace, index, overdue, DEEP_COUNT)
                        .map(row -> row.numberOr(0, "documents"))
                        .otherwise((double) Expiry.MIN_DOCUMENTS)
                        .onSuccess(count -> deepCounts.put(key, new Point(context.now(), count)));
    }

    private Future<Reply> matching(Namespace namespace, Reply index, BsonDocument test, int limit) {
        String path = index.child("key").bson().getFirstKey();
        BsonDocument command = Commands.aggregate(
                namespace.collection(),
                doc(
                        "$match",
                        doc(
                                "$and",
                                array(
                                        doc(path, test),
                                        index.child("partialFilterExpression").bson()))),
                doc("$sort", doc(path, 1)),
                doc("$limit", limit),
                doc(
                        "$group",
                        doc("_id", 0, "documents", doc("$sum", 1), "oldest", doc("$min", doc("$min", "$" + path)))),
                doc(
                        "$set",
                        doc(
                                "oldest",
                                doc(
                                        "$cond",
                                        array(
                                                doc("$eq", array(doc("$type", "$oldest"), "date")),
                                                "$oldest",
                                                "$$REMOVE")))));
        if (index.has("name")) {
            command.append("hint", new BsonString(index.text("name")));
        } else {
            // The storage order is already that of time, and a time series would unpack every bucket for a sort.
            command.getArray("pipeline").removeIf(stage -> stage.asDocument().containsKey("$sort"));
        }
        return context.broadcast(namespace, command).map(Reply::first);
    }
}
