package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** Has the server look for arrays along the paths of an index that may be suggested. */
public final class ArrayPaths {
    private final List<String> prefixes;

    public ArrayPaths(List<String> paths) {
        prefixes = paths.stream()
                .flatMap(path -> Stream.iterate(path, prefix -> !prefix.isEmpty(), FieldPaths::parent))
                .distinct()
                .toList();
    }

    /** The stages that follow the choice of documents. */
    public List<BsonDocument> stages() {
        return stagesWith(doc());
    }

    /** The same, with further facets over these paths. */
    public List<BsonDocument> stagesWith(BsonDocument others) {
        BsonDocument roots = doc();
        prefixes.forEach(path -> roots.append(FieldPaths.root(path), new BsonInt32(1)));
        BsonDocument facets = doc("all", array(doc("$count", "n")));
        facets.putAll(others);
        for (int i = 0; i < prefixes.size(); i++) {
            facets.append("array" + i, counting(doc(prefixes.get(i), doc("$type", "array"))));
            facets.append("present" + i, counting(doc(prefixes.get(i), doc("$exists", true))));
        }
        return List.of(doc("$project", roots), doc("$facet", facets));
    }

    public IndexCheck.Sample parse(Reply found) {
        return new IndexCheck.Sample(count(found, "all"), matched(found, "array"), matched(found, "present"));
    }

    public static BsonArray counting(BsonDocument filter) {
        return array(doc("$match", filter), doc("$count", "n"));
    }

    public static double count(Reply found, String facet) {
        return Reply.first(found.children(facet)).numberOr(0, "n");
    }

    private Set<String> matched(Reply found, String facet) {
        return IntStream.range(0, prefixes.size())
                .filter(i -> count(found, facet + i) > 0)
                .mapToObj(prefixes::get)
                .collect(Collectors.toSet());
    }
}
