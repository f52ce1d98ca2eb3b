package io.mongowatch.source.write.changestream;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Tuning;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Has the server drop the writes of collections that are not watched, before it builds their events. The server tests a
 * database and a collection apart, so a pattern whose star could span the dot lets some through for the agent to drop.
 */
final class NamespaceFilter {
    private NamespaceFilter() {}

    /** Empty if every collection is watched. */
    static BsonDocument of(Tuning tuning) {
        BsonDocument filter = new BsonDocument();
        List<BsonDocument> included =
                tuning.include().stream().map(NamespaceFilter::atLeast).toList();
        if (!included.isEmpty() && included.stream().noneMatch(BsonDocument::isEmpty)) {
            filter.append("$or", new BsonArray(included));
        }
        if (!tuning.exclude().isEmpty()) {
            filter.append(
                    "$nor",
                    new BsonArray(tuning.exclude().stream()
                            .map(NamespaceFilter::atMost)
                            .toList()));
        }
        return filter;
    }

    /** Matches nothing that the pattern does not. */
    private static BsonDocument atMost(NamespacePattern pattern) {
        String[] parts = pattern.text().split("\\.", 2);
        BsonDocument match = new BsonDocument();
        if (!parts[0].equals("*")) {
            match.append("ns.db", like(parts[0]));
        }
        if (parts.length == 2 && !parts[1].equals("*")) {
            match.append("ns.coll", like(parts[1]));
        }
        return match;
    }

    /** Matches everything that the pattern does. */
    private static BsonDocument atLeast(NamespacePattern pattern) {
        String text = pattern.text();
        int star = text.indexOf('*');
        return star >= 0 && star < text.indexOf('.')
                ? atMost(new NamespacePattern(text.substring(0, star + 1)))
                : atMost(pattern);
    }

    /** A plain name is compared whole, which costs the server far less than an expression. */
    private static BsonValue like(String text) {
        if (!text.contains("*")) {
            return new BsonString(text);
        }
        String pieces = Stream.of(text.split("\\*", -1))
                .map(piece -> piece.replaceAll("[\\p{Punct}\\x00]", "\\\\$0").replace("\0", "0"))
                .collect(joining(".*"));
        return new BsonRegularExpression("^" + pieces + "\\z", "s");
    }
}
