package io.mongowatch.parse;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonBoolean;

/** Reads what commands and the definitions of indexes have in common: a key pattern and a collation. */
public final class IndexTerms {
    private static final Pattern SETTING = Pattern.compile("[\\w@=;-]{1,60}");

    private IndexTerms() {}

    public static List<Index.Field> key(Reply pattern) {
        return pattern.bson().keySet().stream()
                .map(path -> new Index.Field(
                        FieldPaths.shortened(path).intern(),
                        pattern.text(path).isEmpty()
                                ? (pattern.numberOr(1, path) < 0 ? "-1" : "1")
                                : FieldPaths.shortened(pattern.text(path)).intern()))
                .toList();
    }

    /** Only the settings that MongoDB knows are taken, so the result is safe to show and to paste. */
    public static Collation collation(Reply given) {
        if (!SETTING.matcher(given.text("locale")).matches()) {
            return Collation.INHERITED;
        }
        Map<String, String> settings = new HashMap<>();
        Stream.concat(Stream.of("locale"), Collation.DEFAULTS.keySet().stream()).forEach(name -> {
            if (SETTING.matcher(given.text(name)).matches()) {
                settings.put(name, '"' + given.text(name) + '"');
            } else if (given.value(name) instanceof BsonBoolean flag) {
                settings.put(name, String.valueOf(flag.getValue()));
            } else {
                given.optional(name).ifPresent(number -> settings.put(name, String.valueOf((int) number)));
            }
        });
        return new Collation(Map.copyOf(settings));
    }
}
