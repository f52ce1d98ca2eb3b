package io.mongowatch.config;

import static io.mongowatch.model.Unit.SECONDS;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Expectation;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads who is told and when: {@code alerts}, {@code expect}, {@code mute}, and the {@code labels} of an override. */
final class AlertSettingsReader {
    private static final int MAX_LABELS = 10;
    private static final int MAX_TEXT_LENGTH = 200;
    private static final Pattern LABEL_NAME = Pattern.compile("[a-zA-Z][a-zA-Z0-9_]*");
    private static final List<String> OWN_LABELS = List.of(
            "alertname",
            "alertstate",
            "cluster",
            "kind",
            "severity",
            "database",
            "collection",
            "shard",
            AlertSettings.RENEWAL,
            AlertSettings.ROUTED);

    private final Map<String, DetectorSpec> detectors;

    AlertSettingsReader(Map<String, DetectorSpec> detectors) {
        this.detectors = detectors;
    }

    /** The wait in an {@code alerts} section, if it gives one. */
    static OptionalDouble afterSeconds(YamlNode alerts) {
        YamlNode after = alerts.section(List.of("after")).get("after").notBlank("after");
        return after.isAbsent() ? OptionalDouble.empty() : OptionalDouble.of(after.quantity("after", SECONDS));
    }

    Expectation expectation(YamlNode item) {
        List<String> narrowing =
                List.of("kind", "namespace", "app_name", "user", "between", "days", "timezone", "up_to");
        YamlNode.Section rule = item.section(
                Stream.concat(narrowing.stream(), Stream.of("reason")).toList());
        // A blank one would widen the rule.
        narrowing.forEach(key -> rule.get(key).notBlank(key));
        if (Stream.of("kind", "namespace", "app_name", "user")
                .allMatch(key -> rule.get(key).isAbsent())) {
            throw item.error("an expect rule needs a kind, a namespace, an app_name or a user");
        }
        String kind = kind(rule);
        return new Expectation(
                kind,
                pattern(rule),
                rule.get("app_name").text(),
                rule.get("user").text(),
                Timetables.read(rule),
                upTo(rule.get("up_to"), kind),
                shortText(rule.get("reason"), "reason"));
    }

    private OptionalDouble upTo(YamlNode node, String kind) {
        if (node.isAbsent()) {
            return OptionalDouble.empty();
        }
        if (kind.isEmpty()) {
            throw node.error("up_to needs a kind, since each kind has its own measure of size");
        }
        Unit unit = requireNonNull(detectors.get(kind))
                .sizeUnit()
                .orElseThrow(() -> node.error(kind + " has no size, so up_to cannot limit it"));
        return OptionalDouble.of(node.quantity("up_to", unit));
    }

    Tuning.Mute mute(YamlNode item) {
        YamlNode.Section mute = item.section(List.of("id", "kind", "namespace", "until", "reason"));
        // A blank one would widen the mute, or make it last for ever.
        Stream.of("id", "kind", "namespace", "until")
                .forEach(key -> mute.get(key).notBlank(key));
        if (Stream.of("id", "kind", "namespace").allMatch(key -> mute.get(key).isAbsent())) {
            throw item.error("a mute needs an id, a kind or a namespace");
        }
        boolean untilWorse = mute.get("until").text().equalsIgnoreCase("worse");
        return new Tuning.Mute(
                mute.get("id").text().toLowerCase(Locale.ROOT),
                kind(mute),
                pattern(mute),
                untilWorse ? Instant.MAX : until(mute.get("until")),
                untilWorse,
                mute.get("reason").isScalar() ? mute.get("reason").text() : "");
    }

    private String kind(YamlNode.Section section) {
        return section.get("kind").isAbsent() ? "" : section.get("kind").oneOf("kind", detectors.keySet());
    }

    private static @Nullable NamespacePattern pattern(YamlNode.Section section) {
        return section.get("namespace").isAbsent() ? null : NamespacePatterns.one(section.get("namespace"));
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
            throw node.error(
                    "until must be a date such as 2030-01-31, a time such as 2030-01-31T08:00:00Z, or the word worse");
        }
    }

    static Map<String, String> labels(YamlNode node) {
        Map<String, String> labels = new TreeMap<>();
        node.entries().forEach((name, value) -> {
            if (!LABEL_NAME.matcher(name).matches()) {
                throw value.error("the label \"" + Printable.of(name)
                        + "\" must start with a letter, and hold only letters, digits and _");
            }
            if (OWN_LABELS.contains(name) || AlertSettings.TARGET_LABELS.contains(name)) {
                throw value.error(
                        "the label " + name + " is taken by mongowatch or by Prometheus; choose another name");
            }
            if (value.isAbsent() || value.text().isEmpty()) {
                throw value.error(name + " has no value; give it one, or remove the key");
            }
            labels.put(name, shortText(value, name));
        });
        if (labels.size() > MAX_LABELS) {
            throw node.error("an override may have at most " + MAX_LABELS + " labels");
        }
        return labels;
    }

    private static String shortText(YamlNode node, String name) {
        if (node.text().length() > MAX_TEXT_LENGTH) {
            throw node.error(name + " may be at most " + MAX_TEXT_LENGTH + " characters long");
        }
        return node.text();
    }
}
