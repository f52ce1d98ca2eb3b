package io.mongowatch.config;

import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The content of {@code --config.file}. */
final class SettingsFile {
    private static final List<String> TUNING_KEYS =
            List.of("namespaces", "budget", "stream", "detectors", "overrides", "mute", "alerts", "expect");

    private static final List<String> STREAM_KEYS = List.of("mode", "sample_above", "max_lag", "look_back");

    private final YamlNode.Section root;
    private final Map<String, DetectorSpec> detectors = new HashMap<>();

    SettingsFile(YamlNode file, List<DetectorSpec> specs) {
        specs.forEach(spec -> detectors.put(spec.kind(), spec));
        root = file.section(Stream.concat(TUNING_KEYS.stream(), optionKeys().map(FieldPaths::root))
                .distinct()
                .toList());
        Stream.of(Option.values()).forEach(this::option);
    }

    /** The value that the file gives for a flag. */
    YamlNode option(Option option) {
        String group = FieldPaths.root(option.fileKey());
        if (group.equals(option.fileKey())) {
            return root.get(group);
        }
        List<String> valid = option == Option.STREAM_MODE
                ? STREAM_KEYS
                : optionKeys()
                        .filter(key -> FieldPaths.holds(group, key))
                        .map(key -> key.substring(group.length() + 1))
                        .toList();
        return root.get(group).section(valid).get(option.fileKey().substring(group.length() + 1));
    }

    private static Stream<String> optionKeys() {
        return Stream.of(Option.values()).map(Option::fileKey).filter(key -> !key.isEmpty());
    }

    /** The mode is given, because a flag can set it too. */
    Tuning tuning(FeedSettings.Mode mode) {
        YamlNode.Section namespaces = root.get("namespaces").section(List.of("include", "exclude"));
        List<Tuning.Rule> rules = new ArrayList<>(rules(root.get("detectors"), null));
        List<AlertSettings.Route> routes = new ArrayList<>();
        for (YamlNode item : root.get("overrides").items()) {
            YamlNode.Section override = item.section(List.of("namespace", "detectors", "labels"));
            if (override.get("namespace").isAbsent()) {
                throw item.error("an override needs a namespace");
            }
            for (NamespacePattern pattern : NamespacePatterns.all(override.get("namespace"))) {
                rules.addAll(rules(override.get("detectors"), pattern));
                routes.add(new AlertSettings.Route(pattern, AlertSettingsReader.labels(override.get("labels"))));
            }
        }
        AlertSettingsReader alerts = new AlertSettingsReader(detectors);
        return new Tuning(
                NamespacePatterns.all(namespaces.get("include")),
                NamespacePatterns.all(namespaces.get("exclude")),
                List.copyOf(rules),
                root.get("mute").items().stream().map(alerts::mute).toList(),
                new AlertSettings(
                        AlertSettingsReader.afterSeconds(root.get("alerts"))
                                .orElse(AlertSettings.DEFAULT.afterSeconds()),
                        root.get("expect").items().stream()
                                .map(alerts::expectation)
                                .toList(),
                        List.copyOf(routes)),
                allowance(),
                feed(mode));
    }

    FeedSettings.Mode streamMode() {
        YamlNode mode = option(Option.STREAM_MODE).notBlank("mode");
        List<String> names = Stream.of(FeedSettings.Mode.values())
                .map(FeedSettings.Mode::label)
                .toList();
        return mode.isAbsent()
                ? FeedSettings.DEFAULT.mode()
                : FeedSettings.Mode.valueOf(mode.oneOf("mode", names).toUpperCase(Locale.ROOT));
    }

    private Allowance allowance() {
        YamlNode.Section budget =
                root.get("budget").section(List.of("queries_per_second", "background_time", "background_reads"));
        Allowance usual = Allowance.DEFAULT;
        Allowance given = new Allowance(
                budget.quantity("queries_per_second", PER_SECOND, usual.queriesPerSecond()),
                budget.quantity("background_time", RATIO, usual.backgroundShare()),
                budget.quantity("background_reads", BYTES_PER_SECOND, usual.backgroundBytesPerSecond()));
        if (given.queriesPerSecond() < 5) {
            throw budget.get("queries_per_second").error("queries_per_second must be at least 5");
        }
        if (given.backgroundShare() < 0.001) {
            throw budget.get("background_time").error("background_time must be at least 0.1%");
        }
        if (given.backgroundBytesPerSecond() < 16 * KIB) {
            throw budget.get("background_reads").error("background_reads must be at least 16KiB/s");
        }
        return given;
    }

    private FeedSettings feed(FeedSettings.Mode mode) {
        YamlNode.Section stream = root.get("stream").section(STREAM_KEYS);
        FeedSettings usual = FeedSettings.DEFAULT;
        return new FeedSettings(
                mode,
                stream.quantity("sample_above", PER_SECOND, usual.sampleAbove()),
                ofSeconds((long) stream.quantity(
                        "max_lag", SECONDS, (double) usual.maxLag().toSeconds())),
                ofSeconds((long) stream.quantity(
                        "look_back", SECONDS, (double) usual.lookBack().toSeconds())));
    }

    private List<Tuning.Rule> rules(YamlNode node, @Nullable NamespacePattern pattern) {
        List<Tuning.Rule> rules = new ArrayList<>();
        node.section(detectors.keySet()).entries().forEach((kind, body) -> {
            if (body.isScalar() && !body.isAbsent()) {
                rules.add(new Tuning.Rule(pattern, kind, Tuning.ENABLED, body.flag(kind) ? 1 : 0));
                return;
            }
            detectorSettings(requireNonNull(detectors.get(kind)), body)
                    .forEach((name, value) -> rules.add(new Tuning.Rule(pattern, kind, name, value)));
        });
        return rules;
    }

    private static Map<String, Double> detectorSettings(DetectorSpec spec, YamlNode body) {
        Map<String, Unit> units =
                spec.thresholds().stream().collect(Collectors.toMap(Threshold::name, Threshold::unit));
        Map<String, Double> settings = new LinkedHashMap<>();
        body.section(Stream.concat(units.keySet().stream(), Stream.of(Tuning.ENABLED, Tuning.SEVERITY, "alerts"))
                        .toList())
                .entries()
                .forEach((name, value) -> {
                    switch (name) {
                        case Tuning.ENABLED -> settings.put(name, value.flag(name) ? 1.0 : 0.0);
                        case Tuning.SEVERITY ->
                            settings.put(name, (double) Tuning.SEVERITIES.indexOf(
                                    value.notBlank(name).oneOf(name, Tuning.SEVERITIES)));
                        case "alerts" ->
                            AlertSettingsReader.afterSeconds(value)
                                    .ifPresent(seconds -> settings.put(Tuning.ALERTS_AFTER, seconds));
                        default -> settings.put(name, value.quantity(name, requireNonNull(units.get(name))));
                    }
                });
        return settings;
    }
}
