package io.mongowatch.shardkey;

import static java.util.stream.Collectors.joining;

import io.mongowatch.config.ConfigException;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A shard-key pattern.
 *
 * @param hashedField empty if the key is wholly ranged
 */
public record ShardKey(List<String> fields, String hashedField) {
    private static final int MAX_FIELDS = 8;
    private static final String NAME = "(?:\"([^\"\\\\]*)\"|'([^'\\\\]*)'|([^\\s\"':,{}]+))";
    private static final Pattern ENTRY =
            Pattern.compile("\\G\\s*" + NAME + "\\s*:\\s*(\"[^\"]*\"|'[^']*'|[^\\s,]+)\\s*(?:,\\s*|$)");

    /** Reads a key as mongosh does. Quotes are optional, since a shell may have removed them. */
    public static ShardKey parse(String typed) {
        String text = typed.strip();
        if (!text.startsWith("{") || !text.endsWith("}")) {
            throw malformed(typed, "it must be in braces, and the whole of it in quotes");
        }
        String body = text.substring(1, text.length() - 1).strip();
        List<String> fields = new ArrayList<>();
        String hashed = "";
        int end = 0;
        for (Matcher entry = ENTRY.matcher(body); entry.find(); end = entry.end()) {
            String field = Stream.of(entry.group(1), entry.group(2), entry.group(3))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow();
            if (Stream.of(field.split("\\.", -1)).anyMatch(segment -> segment.isEmpty() || segment.startsWith("$"))) {
                throw malformed(typed, "a field name is empty or starts with $");
            }
            if (fields.contains(field) || fields.size() == MAX_FIELDS) {
                throw malformed(typed, "it takes up to " + MAX_FIELDS + " fields, each once");
            }
            if (entry.group(4).matches("(?i)([\"']?)hashed\\1")) {
                if (!hashed.isEmpty()) {
                    throw malformed(typed, "only one field can be hashed");
                }
                hashed = field;
            } else if (!entry.group(4).matches("1(\\.0)?")) {
                throw malformed(typed, "each value must be 1 or \"hashed\"");
            }
            fields.add(field);
        }
        if (fields.isEmpty() || end < body.length()) {
            throw malformed(typed, "expected field: value pairs");
        }
        return new ShardKey(fields, hashed);
    }

    static ShardKey of(Reply pattern) {
        List<String> fields = List.copyOf(pattern.bson().keySet());
        return new ShardKey(
                fields,
                fields.stream()
                        .filter(field -> pattern.text(field).equals("hashed"))
                        .findFirst()
                        .orElse(""));
    }

    private static ConfigException malformed(String typed, String why) {
        return new ConfigException(typed.substring(0, Math.min(80, typed.length())) + " is not a shard key: " + why
                + "; an example is '{user_id: \"hashed\"}'");
    }

    /** The fields as the documents hold them. */
    List<SampledDocuments.Column> unhashedColumns() {
        return fields.stream()
                .map(field -> new SampledDocuments.Column(field, false))
                .toList();
    }

    /** The columns by which documents are routed. */
    List<SampledDocuments.Column> columns() {
        return fields.stream()
                .map(field -> new SampledDocuments.Column(field, field.equals(hashedField)))
                .toList();
    }

    boolean scatters(Shape shape) {
        return shape.scattersOn(fields.get(0), startsHashed());
    }

    boolean startsHashed() {
        return fields.get(0).equals(hashedField);
    }

    @Override
    public String toString() {
        return fields.stream()
                .map(field -> (field.matches("[A-Za-z_]\\w*") ? field : Confirm.quote(field))
                        + (field.equals(hashedField) ? ": \"hashed\"" : ": 1"))
                .collect(joining(", ", "{", "}"));
    }
}
