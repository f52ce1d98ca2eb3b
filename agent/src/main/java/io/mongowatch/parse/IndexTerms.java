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

/** Reads what commands and the definitions of indexes have in common: a key pattern, a hint and a collation. */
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

    /** A command's hint in a form that can be compared; empty if it has none. */
    public static String hint(Reply command) {
        // $queryStats, and a shard that mongos has sent it to, may give a name inside a document.
        String name = command.text("hint").isEmpty() ? command.text("hint", "$hint") : command.text("hint");
        if (!name.isEmpty()) {
            return hintByName(name);
        }
        List<Index.Field> key = key(command.child("hint"));
        return key.isEmpty() ? "" : hintByKey(key);
    }

    /** The hints that name an index. */
    public static Stream<String> hintsFor(Index index) {
        return Stream.of(hintByName(index.name()), hintByKey(index.key()));
    }

    private static String hintByName(String name) {
        return FieldPaths.shortened("name " + name);
    }

    private static String hintByKey(List<Index.Field> key) {
        return FieldPaths.shortened("key " + Index.defaultName(key));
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
