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
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The content of {@code --config.file}: its top level, and for a cluster of a fleet that one's entry on top of it. */
final class SettingsFile {
    private static final String CLUSTERS = "clusters";
    private static final String NAME = "name";
    private static final Set<String> OF_THE_PROCESS = Set.of("web", "log", CLUSTERS);
    private static final List<String> TUNING_KEYS =
            List.of("namespaces", "budget", "stream", "detectors", "overrides", "mute", "alerts", "expect");

    private static final List<String> STREAM_KEYS = List.of("mode", "sample_above", "max_lag", "look_back");

    private final List<YamlNode.Section> layers;
    private final Map<String, DetectorSpec> detectors;

    /** One cluster of a fleet. */
    record Entry(String name, YamlNode node, SettingsFile file) {}

    SettingsFile(YamlNode file, List<DetectorSpec> specs) {
        this(
                List.of(file.section(keysWith(CLUSTERS))),
                specs.stream().collect(Collectors.toMap(DetectorSpec::kind, spec -> spec)));
    }

    private SettingsFile(List<YamlNode.Section> layers, Map<String, DetectorSpec> detectors) {
        this.layers = layers;
        this.detectors = detectors;
        Stream.of(Option.values()).forEach(this::option);
    }

    private static List<String> keysWith(String... more) {
        return Stream.of(TUNING_KEYS.stream(), optionKeys().map(FieldPaths::root), Stream.of(more))
                .flatMap(keys -> keys)
                .distinct()
                .toList();
    }

    /** Empty unless the file lists a fleet. */
    List<Entry> clusters() {
        YamlNode list = layers.get(0).get(CLUSTERS);
        if (layers.get(0).entries().containsKey(CLUSTERS) && list.items().isEmpty()) {
            throw list.error("clusters is empty; list at least one, or remove the key");
        }
        return list.items().stream().map(this::entry).toList();
    }

    private Entry entry(YamlNode item) {
        YamlNode.Section own = item.section(keysWith(NAME, CLUSTERS));
        own.entries().forEach((key, value) -> {
            if (OF_THE_PROCESS.contains(key)) {
                throw value.error(key + " is for the whole agent, and belongs at the top level");
            }
        });
        SettingsFile file = new SettingsFile(List.of(layers.get(0), own), detectors);
        if (own.get(NAME).text().isEmpty() || file.setsItself(Option.CLUSTER_NAME)) {
            throw item.error("each of the clusters needs a name, given as name and not as cluster.name");
        }
        return new Entry(own.get(NAME).text(), item, file);
    }

    /** Whether a cluster's own entry gives this option. */
    boolean setsItself(Option option) {
        return layers.size() > 1 && !option(option, layers.subList(1, 2)).isAbsent();
    }

    private Stream<YamlNode> all(String key) {
        return layers.stream().map(layer -> layer.get(key));
    }

    private List<YamlNode> items(String key) {
        return all(key).flatMap(list -> list.items().stream()).toList();
    }

    private static YamlNode.Section merged(List<YamlNode.Section> layers, String key, List<String> valid) {
        Map<String, YamlNode> entries = new HashMap<>();
        layers.forEach(layer -> entries.putAll(layer.get(key).section(valid).entries()));
        return new YamlNode.Section(entries);
    }

    /** The value that the file gives for a flag. */
    YamlNode option(Option option) {
        return option(option, layers);
    }

    private static YamlNode option(Option option, List<YamlNode.Section> layers) {
        String group = FieldPaths.root(option.fileKey());
        if (group.equals(option.fileKey())) {
            return layers.stream()
                    .flatMap(layer -> Stream.ofNullable(layer.entries().get(group)))
                    .reduce((top, own) -> own)
                    .orElse(YamlNode.EMPTY);
        }
        List<String> valid = option == Option.STREAM_MODE
                ? STREAM_KEYS
                : optionKeys()
                        .filter(key -> FieldPaths.holds(group, key))
                        .map(key -> key.substring(group.length() + 1))
                        .toList();
        return merged(layers, group, valid).get(option.fileKey().substring(group.length() + 1));
    }

    private static Stream<String> optionKeys() {
        return Stream.of(Option.values()).map(Option::fileKey).filter(key -> !key.isEmpty());
    }

    /** The mode is given, because a flag can set it too. */
    Tuning tuning(FeedSettings.Mode mode) {
        YamlNode.Section namespaces = merged(layers, "namespaces", List.of("include", "exclude"));
        List<Tuning.Rule> rules = new ArrayList<>();
        all("detectors").forEach(node -> rules.addAll(rules(node, null)));
        List<AlertSettings.Route> routes = new ArrayList<>();
        for (YamlNode item : items("overrides")) {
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
                items("mute").stream().map(alerts::mute).toList(),
                new AlertSettings(
                        all("alerts")
                                .flatMapToDouble(node -> AlertSettingsReader.afterSeconds(node).stream())
                                .reduce((top, own) -> own)
                                .orElse(AlertSettings.DEFAULT.afterSeconds()),
                        items("expect").stream().map(alerts::expectation).toList(),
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
                merged(layers, "budget", List.of("queries_per_second", "background_time", "background_reads"));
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
        YamlNode.Section stream = merged(layers, "stream", STREAM_KEYS);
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
