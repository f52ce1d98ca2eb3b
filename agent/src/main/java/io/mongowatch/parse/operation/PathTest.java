package io.mongowatch.parse.operation;

import static io.mongowatch.parse.Bson.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.parse.Reply;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonRegularExpression;
import org.bson.BsonValue;

/** What a filter asks of one path. */
final class PathTest {
    private static final Set<String> EQUALITY = Set.of("$eq", "$in", "$all");
    private static final Set<String> RANGE =
            Set.of("$gt", "$gte", "$lt", "$lte", "$ne", "$nin", "$regex", "$exists", "$type", "$not");
    private static final Set<String> UNINDEXED =
            Set.of("$size", "$mod", "$elemMatch", "$near", "$nearSphere", "$geoWithin", "$geoIntersects");
    private static final Set<String> OF_ARRAYS = Set.of("$all", "$size", "$elemMatch");
    private static final Set<String> OF_ONE_VALUE = Set.of("$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$exists");
    private static final Set<String> OF_A_LIST = Set.of("$in", "$nin", "$all");

    /** The server can bound a search only by a pattern that begins with plain text, and has no alternative. */
    private static final Pattern ANCHORED = Pattern.compile("(?s)(\\^|\\\\A)(?![.(\\[]|\\\\[dwsDWS])[^|]*");

    private final BsonValue given;
    private final BsonDocument operators = new BsonDocument();

    PathTest(BsonValue given) {
        this.given = given;
        if (given.isRegularExpression()) {
            operators.put("$regex", given);
        } else if (given.isDocument()) {
            given.asDocument().forEach(this::add);
        }
    }

    /** The server itself writes {@code $ne} as {@code $not: {$eq}}, as in {@code $queryStats}. */
    private void add(String operator, BsonValue operand) {
        BsonDocument inner = operator.equals("$not") && operand.isDocument() ? operand.asDocument() : doc();
        if (inner.keySet().equals(Set.of("$eq")) || inner.keySet().equals(Set.of("$in"))) {
            operators.put(inner.containsKey("$eq") ? "$ne" : "$nin", inner.get(inner.getFirstKey()));
        } else if (EQUALITY.contains(operator) || RANGE.contains(operator) || UNINDEXED.contains(operator)) {
            operators.put(operator, operand);
        }
    }

    boolean hasOperators() {
        return !operators.isEmpty();
    }

    /** Each operator as a shape shows it. */
    List<String> parts() {
        return operators.isEmpty()
                ? List.of("$eq: ?")
                : operators.keySet().stream()
                        .map(operator -> operator + ": " + (operator.equals("$regex") ? regexText() : "?"))
                        .toList();
    }

    static String text(Set<String> parts) {
        return parts.equals(Set.of("$eq: ?")) ? "?" : parts.stream().collect(joining(", ", "{", "}"));
    }

    private BsonRegularExpression regex() {
        Reply tests = new Reply(given.isDocument() ? given.asDocument() : doc());
        BsonRegularExpression literal = operators.get("$regex") instanceof BsonRegularExpression found
                ? found
                : new BsonRegularExpression(tests.text("$regex"));
        return new BsonRegularExpression(literal.getPattern(), literal.getOptions() + tests.text("$options"));
    }

    private boolean isAnchored() {
        return ANCHORED.matcher(regex().getPattern()).matches()
                && !regex().getOptions().contains("m");
    }

    private boolean ignoresCase() {
        return regex().getOptions().contains("i");
    }

    private String regexText() {
        return (isAnchored() ? "/^?/" : "/?/") + (ignoresCase() ? "i" : "");
    }

    Optional<Pitfall> pitfall() {
        if (!operators.containsKey("$regex") || (isAnchored() && !ignoresCase())) {
            return Optional.empty();
        }
        return Optional.of(isAnchored() ? Pitfall.CASELESS_REGEX : Pitfall.UNANCHORED_REGEX);
    }

    boolean isEquality() {
        return operators.isEmpty() || !Collections.disjoint(operators.keySet(), EQUALITY);
    }

    boolean isRange() {
        return operators.keySet().stream()
                .anyMatch(operator -> RANGE.contains(operator)
                        && !(operator.equals("$regex") && pitfall().isPresent()));
    }

    boolean impliesAnArray() {
        return given.isArray() || !Collections.disjoint(operators.keySet(), OF_ARRAYS);
    }

    /** What each of its {@code $elemMatch} asks of an element. */
    List<Reply> elements() {
        Reply tests = new Reply(operators);
        return Stream.concat(Stream.of(tests), tests.children("$all").stream())
                .filter(test -> test.has("$elemMatch"))
                .map(test -> test.child("$elemMatch"))
                .toList();
    }

    /** Its plain comparisons, with their values. Of a pattern only the plain text is taken, which is cheap to test. */
    BsonDocument comparisons() {
        BsonDocument plain = operators.isEmpty() ? doc("$eq", given) : doc();
        operators.forEach((operator, operand) -> {
            boolean isList = operand.isArray() && operand.asArray().stream().noneMatch(BsonValue::isRegularExpression);
            if (OF_ONE_VALUE.contains(operator) || (OF_A_LIST.contains(operator) && isList)) {
                plain.put(operator, operand);
            } else if (operator.equals("$regex") && pitfall().isEmpty()) {
                String prefix = regex().getPattern().replaceFirst("(?s)^(?:\\^|\\\\A)([\\w @/:-]*).*", "$1");
                plain.putAll(doc("$gte", prefix, "$lt", prefix + '\uffff'));
            }
        });
        return plain;
    }
}
