package io.mongowatch.parse.log;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import io.mongowatch.parse.Reply;
import java.io.IOException;
import java.util.Set;
import java.util.function.IntPredicate;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Reads a line of a log file for its times and its shape, several times as fast as Extended JSON is read. A date, an
 * id or another typed value becomes a placeholder, so a filter that it gives cannot be sent to a server.
 */
final class LogJson {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(300).build())
            .build();

    /** The line is at depth 0, its attributes at 1, and the fields of a command at 2. */
    private static final int COMMAND_DEPTH = 2;

    private static final Set<String> UNUSED = Set.of(
            "lsid",
            "$clusterTime",
            "$client",
            "$configTime",
            "$topologyTime",
            "$audit",
            "$readPreference",
            "readConcern",
            "writeConcern",
            "shardVersion",
            "databaseVersion",
            "documents",
            "storage");
    private static final Set<String> TYPED = Set.of(
            "$oid",
            "$date",
            "$uuid",
            "$binary",
            "$timestamp",
            "$numberLong",
            "$numberDouble",
            "$numberDecimal",
            "$minKey",
            "$maxKey",
            "$code",
            "$symbol",
            "$undefined",
            "$dbPointer");
    private static final BsonValue PLACEHOLDER = new BsonString("?");

    private LogJson() {}

    /** The attributes are read only if the line's id is wanted. The time stays a text, under {@code t}. */
    static Reply read(byte[] bytes, int from, int until, IntPredicate wanted) throws IOException {
        try (JsonParser parser = JSON.createParser(bytes, from, until - from)) {
            BsonDocument line = new BsonDocument();
            parser.nextToken();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                if (name.equals("attr")
                        && line.get("id") instanceof BsonNumber id
                        && !wanted.test(id.intValue())
                        && line.containsKey("t")) {
                    break;
                }
                parser.nextToken();
                line.put(
                        name,
                        name.equals("t") && parser.isExpectedStartObjectToken() ? fields(parser, 1) : value(parser, 1));
            }
            return new Reply(line);
        }
    }

    private static BsonValue value(JsonParser parser, int depth) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> typed(fields(parser, depth));
            case START_ARRAY -> {
                BsonArray items = new BsonArray();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(value(parser, depth + 1));
                }
                yield items;
            }
            case VALUE_STRING -> new BsonString(parser.getText());
            case VALUE_NUMBER_INT ->
                parser.getNumberType() == JsonParser.NumberType.INT
                        ? new BsonInt32(parser.getIntValue())
                        : new BsonDouble(parser.getDoubleValue());
            case VALUE_NUMBER_FLOAT -> new BsonDouble(parser.getDoubleValue());
            case VALUE_TRUE, VALUE_FALSE -> BsonBoolean.valueOf(parser.getBooleanValue());
            default -> BsonNull.VALUE;
        };
    }

    private static BsonDocument fields(JsonParser parser, int depth) throws IOException {
        BsonDocument fields = new BsonDocument();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            if (depth <= COMMAND_DEPTH && UNUSED.contains(name)) {
                parser.skipChildren();
            } else {
                fields.put(name, value(parser, depth + 1));
            }
        }
        return fields;
    }

    private static BsonValue typed(BsonDocument fields) {
        String name = fields.isEmpty() ? "" : fields.getFirstKey();
        if (name.equals("$regularExpression")) {
            Reply regex = new Reply(fields).child(name);
            return new BsonRegularExpression(regex.text("pattern"), regex.text("options"));
        }
        return TYPED.contains(name) ? PLACEHOLDER : fields;
    }
}
