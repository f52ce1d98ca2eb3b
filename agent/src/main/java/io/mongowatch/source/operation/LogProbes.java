package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.Poll;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The probes that read a server's recent slow-operation lines. Those hold user values, and none is kept. */
public final class LogProbes {
    private static final String SLOW_OPERATION = "\"id\":51803";

    private final SourceContext context;

    public LogProbes(SourceContext context) {
        this.context = context;
    }

    /** Proves that a shard's log can be read, without reading it. */
    public static Poll access(ReplicaSet set) {
        return () -> set.gateway(set.hosts().get(0)).admin(doc("getLog", "*")).map("");
    }

    public Future<Void> findFailedWrite(ReplicaSet set, Probe.FindFailedWrite probe) {
        return slowLines(set.gateway(set.hosts().get(0)), "\"errName\"").compose(lines -> {
            Optional<Reply> failed = lines.stream()
                    .filter(line -> timeOf(set.shard, line) >= probe.sinceMillis()
                            && line.text("attr", "ns").equals(probe.namespace().toString())
                            && isMultiWrite(line.child("attr")))
                    .reduce((earlier, later) -> later);
            return failed.isEmpty()
                    ? Future.succeededFuture()
                    : describe(set.shard, probe.namespace(), failed.get())
                            .onSuccess(context::emit)
                            .mapEmpty();
        });
    }

    public Future<Void> findScatter() {
        return slowLines(context.router(), "\"nShards\"")
                .onSuccess(lines -> lines.stream()
                        .filter(line -> context.now() - timeOf(ServerClocks.ROUTER, line) < 120_000)
                        .map(line -> line.child("attr"))
                        .filter(attr -> attr.number("nShards") > 1
                                && !attr.has("command", "insert")
                                && !attr.text("appName").equals(Deployment.APP_NAME)
                                && context.tuning().watches(Namespace.parse(attr.text("ns")))
                                && !attr.text("ns").contains(".$cmd"))
                        .collect(Collectors.groupingBy(
                                attr -> new Answer.ScatterSuspect(
                                        Namespace.parse(attr.text("ns")), attr.text("appName")),
                                Collectors.counting()))
                        .entrySet()
                        .stream()
                        .filter(suspect -> suspect.getValue() >= 3)
                        .max(Map.Entry.comparingByValue())
                        .ifPresent(suspect -> context.emit(suspect.getKey())))
                .mapEmpty();
    }

    private long timeOf(String shard, Reply line) {
        return context.clocks.toAgentTime(shard, (long) line.millis("t"));
    }

    private static Future<List<Reply>> slowLines(Gateway gateway, String marker) {
        return gateway.admin(doc("getLog", "global"))
                .map(log -> log.texts("log").stream()
                        .filter(line -> line.contains(SLOW_OPERATION) && line.contains(marker))
                        .flatMap(LogProbes::parse)
                        .toList());
    }

    private static Stream<Reply> parse(String line) {
        try {
            return Stream.of(new Reply(BsonDocument.parse(line)));
        } catch (RuntimeException e) {
            // The server cuts long lines, and a filter can look like malformed Extended JSON.
            return Stream.empty();
        }
    }

    private static boolean isMultiWrite(Reply attr) {
        // The router itself retries a write that met a stale routing table.
        return !attr.text("errName").startsWith("Stale")
                && ((attr.text("type").equals("update") && attr.isTrue("command", "multi"))
                        || (attr.text("type").equals("remove") && attr.number("command", "limit") == 0));
    }

    private Future<Answer> describe(String shard, Namespace namespace, Reply line) {
        Reply attr = line.child("attr");
        BsonDocument filter = attr.child("command", "q").bson();
        boolean delete = attr.text("type").equals("remove");
        Reply update = attr.child("command", "u");
        BsonDocument set = update.bson().size() == 1 ? update.child("$set").bson() : new BsonDocument();
        Future<Double> remaining = Future.succeededFuture(Double.NaN);
        // The original filter still matches what was changed, so only a constant $set shows what is left.
        if ((delete || !set.isEmpty())
                && !line.has("truncated")
                && !filter.toJson().matches("(?s).*(\\$where|\\$function|\"###\").*")
                && context.mayRead(namespace)) {
            BsonDocument left =
                    delete ? filter : doc("$and", array(filter, doc("$nor", array(BsonKey.filter(BsonKey.of(set))))));
            remaining = context.broadcast(
                            context.router(),
                            namespace,
                            Commands.aggregate(namespace.collection(), doc("$match", left), doc("$count", "n")))
                    .map(rows -> rows.isEmpty() ? 0 : rows.get(0).number("n"))
                    .otherwise(Double.NaN);
        }
        return remaining.map(count -> new Answer.FailedWrite(
                timeOf(shard, line),
                namespace,
                delete,
                attr.text("errName"),
                attr.text("appName"),
                filter.keySet().stream().filter(field -> !field.startsWith("$")).toList(),
                List.copyOf(set.keySet()),
                count));
    }
}
