package io.mongowatch.finding;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One piece of a finding's evidence. Its type says whether it is user data. */
public sealed interface Evidence {
    String REDACTED = "[redacted]";

    /** The value as a person reads it. */
    String text();

    /** The value without user data. */
    default Evidence redacted() {
        return this;
    }

    /** A measurement. */
    record Amount(double value, Unit unit) implements Evidence {
        @Override
        public String text() {
            return unit.format(value);
        }
    }

    /** Measurements by shard, type or version. */
    record Table(Map<String, Double> rows, Unit unit) implements Evidence {
        @Override
        public String text() {
            return rows.entrySet().stream()
                    .map(row -> row.getKey() + ": " + unit.format(row.getValue()))
                    .collect(joining(", "));
        }
    }

    /** Words that hold no user data. */
    record Text(String text) implements Evidence {}

    /** Several names or codes, which hold no user data. */
    record Names(List<String> names) implements Evidence {
        @Override
        public String text() {
            return String.join(", ", names);
        }
    }

    /** Yes or no. */
    record Flag(boolean value) implements Evidence {
        @Override
        public String text() {
            return value ? "yes" : "no";
        }
    }

    /** A key, which reads as Extended JSON. */
    record KeyJson(Key key) implements Evidence {
        @Override
        public String text() {
            return key.json();
        }

        @Override
        public Evidence redacted() {
            return new Text(REDACTED);
        }
    }

    /** A dotted path. Any segment after the first may be a map key. */
    record Field(String text) implements Evidence {
        @Override
        public Evidence redacted() {
            return new Field(FieldPaths.sayable(text));
        }
    }

    /** An index's name, which MongoDB makes from its paths. */
    record IndexName(String text) implements Evidence {
        @Override
        public Evidence redacted() {
            return new IndexName(FieldPaths.sayableIndex(text));
        }
    }

    /** Several dotted paths. */
    record Fields(List<String> paths) implements Evidence {
        @Override
        public String text() {
            return String.join(", ", paths);
        }

        @Override
        public Evidence redacted() {
            return new Fields(paths.stream().map(FieldPaths::sayable).distinct().toList());
        }
    }

    /** A query's shape or an index, in which each dotted path is quoted. */
    record Query(String text) implements Evidence {
        private static final Pattern PATH = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"|(?<![\\w$])(\\w++)(?=:)");

        /** The text with each path cut to what may be said of it. */
        public static String withoutMapKeys(String text) {
            return PATH.matcher(text).replaceAll(found -> {
                String path = requireNonNullElse(found.group(1), found.group(2));
                String said = FieldPaths.sayable(path);
                boolean kept = said.equals(path) || path.matches("2d(sphere)?");
                return Matcher.quoteReplacement(
                        kept ? found.group() : '"' + (said.equals(FieldPaths.HIDDEN) ? said : said + ".*") + '"');
            });
        }

        @Override
        public Evidence redacted() {
            return new Query(withoutMapKeys(text));
        }
    }
}
