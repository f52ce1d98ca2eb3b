package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** Reads a collection's indexes, and looks in its documents for arrays along the paths of one that may be suggested. */
final class IndexChecks {
    private static final int SAMPLED = 300;

    private IndexChecks() {}

    static Future<IndexCheck.Found> answer(SourceContext context, IndexCheck check) {
        return new IndexReader(context)
                .readDefinitions(check.subject())
                .map(Optional::of)
                .otherwise(Optional.empty())
                .compose(existing -> sample(context, check)
                        .otherwise(Optional.empty())
                        .map(sample -> new IndexCheck.Found(context.now(), check, existing, sample)));
    }

    private static Future<Optional<IndexCheck.Sample>> sample(SourceContext context, IndexCheck check) {
        Namespace namespace = check.subject();
        CollectionStats stats =
                context.inventory.last(CollectionStats.class, namespace).orElse(null);
        if (check.paths().isEmpty() || stats == null || stats.isTimeSeries()) {
            return Future.succeededFuture(Optional.empty());
        }
        List<String> prefixes = check.paths().stream()
                .flatMap(path -> Stream.iterate(path, prefix -> !prefix.isEmpty(), FieldPaths::parent))
                .distinct()
                .toList();
        BsonDocument roots = doc();
        check.paths().forEach(path -> roots.append(FieldPaths.root(path), new BsonInt32(1)));
        BsonDocument facets = doc("all", array(doc("$count", "n")));
        for (int i = 0; i < prefixes.size(); i++) {
            facets.append("array" + i, counting(doc(prefixes.get(i), doc("$type", "array"))));
            facets.append("present" + i, counting(doc(prefixes.get(i), doc("$exists", true))));
        }
        return context.ifProbesMayRead(namespace)
                .compose(allowed -> context.readInBulk(
                        BackgroundBudget.Reader.PROBES,
                        namespace,
                        Survey.overSome(stats, SAMPLED, doc("$project", roots), doc("$facet", facets)),
                        rows -> Survey.storedBytes(stats, SAMPLED)))
                .map(Reply::first)
                .map(found -> Optional.of(new IndexCheck.Sample(
                        count(found, "all"), matched(found, "array", prefixes), matched(found, "present", prefixes))));
    }

    private static BsonArray counting(BsonDocument filter) {
        return array(doc("$match", filter), doc("$count", "n"));
    }

    private static double count(Reply found, String facet) {
        return Reply.first(found.children(facet)).numberOr(0, "n");
    }

    private static Set<String> matched(Reply found, String facet, List<String> prefixes) {
        return IntStream.range(0, prefixes.size())
                .filter(i -> count(found, facet + i) > 0)
                .mapToObj(prefixes::get)
                .collect(Collectors.toSet());
    }
}
