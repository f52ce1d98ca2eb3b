package io.mongowatch.config;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The content of {@code --config.file}. */
final class SettingsFile {
    private static final List<String> TUNING_KEYS =
            List.of("namespaces", "budget", "stream", "detectors", "overrides", "mute");
    /**
     * A collection's name may hold a comma, a semicolon or a space. One counts as a separator where it follows a
     * database's name, or where what comes after it looks like another pattern.
     */
    private static final Pattern SEVERAL_PATTERNS = Pattern.compile("^[^.]*[,;\\s]|, |[,;][^,;]*[.*]|\\s\\S*\\.");

    private final YamlNode.Section root;
    private final Map<String, DetectorSpec> detectors = new HashMap<>();

    SettingsFile(YamlNode file, List<DetectorSpec> specs) {
        specs.forEach(spec -> detectors.put(spec.kind(), spec));
        root = file.section(Stream.concat(TUNING_KEYS.stream(), optionKeys().map(FieldPaths::root))
                .toList());
        Stream.of(Option.values()).forEach(this::option);
    }

    /** The value that the file gives for a flag. */
    YamlNode option(Option option) {
        String group = FieldPaths.root(option.fileKey());
        if (group.equals(option.fileKey())) {
            return root.get(group);
        }
        List<String> valid = optionKeys()
                .filter(key -> FieldPaths.holds(group, key))
                .map(key -> key.substring(group.length() + 1))
                .toList();
        return root.get(group).section(valid).get(option.fileKey().substring(group.length() + 1));
    }

    private static Stream<String> optionKeys() {
        return Stream.of(Option.values()).map(Option::fileKey).filter(key -> !key.isEmpty());
    }

    Tuning tuning() {
        YamlNode.Section namespaces = root.get("namespaces").section(List.of("include", "exclude"));
        YamlNode.Section budget = root.get("budget").section(List.of("queries_per_second"));
        YamlNode.Section stream = root.get("stream").section(List.of("mode", "sample_above", "max_lag"));
        double queries = budget.quantity("queries_per_second", PER_SECOND, Tuning.DEFAULT.queriesPerSecond());
        if (queries < 5) {
            throw budget.get("queries_per_second").error("queries_per_second must be at least 5");
        }
        List<Tuning.Rule> rules = new ArrayList<>(rules(root.get("detectors"), null));
        for (YamlNode item : root.get("overrides").items()) {
            YamlNode.Section override = item.section(List.of("namespace", "detectors"));
            if (override.get("namespace").isAbsent()) {
                throw item.error("an override needs a namespace");
            }
            patterns(override.get("namespace"))
                    .forEach(pattern -> rules.addAll(rules(override.get("detectors"), pattern)));
        }
        return new Tuning(
                patterns(namespaces.get("include")),
                patterns(namespaces.get("exclude")),
                List.copyOf(rules),
                root.get("mute").items().stream().map(this::mute).toList(),
                queries,
                !stream.get("mode").notBlank("mode").isAbsent()
                        && stream.get("mode")
                                .oneOf("mode", List.of("per_shard", "merged"))
                                .equals("merged"),
                stream.quantity("sample_above", PER_SECOND, Tuning.DEFAULT.sampleAbove()),
                ofSeconds((long) stream.quantity(
                        "max_lag", SECONDS, (double) Tuning.DEFAULT.maxLag().toSeconds())));
    }

    private List<Tuning.Rule> rules(YamlNode node, @Nullable NamespacePattern pattern) {
        List<Tuning.Rule> rules = new ArrayList<>();
        node.section(detectors.keySet()).entries().forEach((kind, body) -> {
            if (body.isScalar() && !body.isAbsent()) {
                rules.add(new Tuning.Rule(pattern, kind, Tuning.ENABLED, body.flag(kind) ? 1 : 0));
                return;
            }
            Map<String, Unit> units = new HashMap<>(Map.of(Tuning.ENABLED, COUNT));
            requireNonNull(detectors.get(kind))
                    .thresholds()
                    .forEach(threshold -> units.put(threshold.name(), threshold.unit()));
            body.section(units.keySet())
                    .entries()
                    .forEach((name, value) -> rules.add(new Tuning.Rule(
                            pattern,
                            kind,
                            name,
                            name.equals(Tuning.ENABLED)
                                    ? (value.flag(name) ? 1 : 0)
                                    : value.quantity(name, requireNonNull(units.get(name))))));
        });
        return rules;
    }

    private Tuning.Mute mute(YamlNode item) {
        YamlNode.Section mute = item.section(List.of("id", "kind", "namespace", "until", "reason"));
        // A blank one would widen the mute, or make it last for ever.
        Stream.of("id", "kind", "namespace", "until")
                .forEach(key -> mute.get(key).notBlank(key));
        if (Stream.of("id", "kind", "namespace").allMatch(key -> mute.get(key).isAbsent())) {
            throw item.error("a mute needs an id, a kind or a namespace");
        }
        return new Tuning.Mute(
                mute.get("id").text().toLowerCase(Locale.ROOT),
                mute.get("kind").isAbsent() ? "" : mute.get("kind").oneOf("kind", detectors.keySet()),
                mute.get("namespace").isAbsent() ? null : pattern(mute.get("namespace")),
                until(mute.get("until")));
    }

    private static Instant until(YamlNode node) {
        String text = node.text();
        try {
            if (text.isEmpty()) {
                return Instant.MAX;
            }
            return text.length() <= 10
                    ? LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant()
                    : OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
        } catch (DateTimeParseException e) {
            throw node.error("until must be a date such as 2030-01-31, or a time such as 2030-01-31T08:00:00Z");
        }
    }

    private static List<NamespacePattern> patterns(YamlNode node) {
        return node.items().stream().map(SettingsFile::pattern).toList();
    }

    private static NamespacePattern pattern(YamlNode node) {
        String text = node.text();
        if (text.isEmpty()) {
            throw node.error("expected a pattern such as shop.*");
        }
        if (SEVERAL_PATTERNS.matcher(text).find() || (!node.isQuoted() && (text.contains(",") || text.contains(";")))) {
            throw node.error(
                    "\"" + Printable.of(text)
                            + "\" reads as several patterns; write a list, [shop.*, billing.*], or, if it is one name, put * in place of the separator");
        }
        return new NamespacePattern(node.text());
    }
}
