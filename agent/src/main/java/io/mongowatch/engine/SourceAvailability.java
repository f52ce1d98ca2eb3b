package io.mongowatch.engine;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which sources can be read, and since when. A source that has gone silent is blind. */
final class SourceAvailability {
    static final long NEVER = Long.MAX_VALUE;
    private static final long FIRST_READ_MILLIS = 30_000;
    private static final double MAX_LAG_SECONDS = 60;

    private final Map<Source, Map<String, Part>> parts = new EnumMap<>(Source.class);
    private final Inventory inventory;
    private long startedMillis;

    private record Part(SourceHealth health, long fineSinceMillis) {}

    SourceAvailability(Inventory inventory, long now) {
        this.inventory = inventory;
        this.startedMillis = now;
    }

    void update(SourceHealth health, long now) {
        of(health.source())
                .compute(
                        health.part(),
                        (name, last) -> health.state() == SourceHealth.State.GONE
                                ? null
                                : new Part(
                                        health,
                                        last != null
                                                        && blindness(last.health(), now)
                                                                .isEmpty()
                                                ? last.fineSinceMillis()
                                                : now));
    }

    /** Windows over the stream start again after a gap. */
    void gap(long now) {
        of(Source.STREAM).replaceAll((name, part) -> new Part(part.health(), now));
    }

    void roleChanged(long now) {
        parts.keySet().removeIf(source -> !source.isLocal());
        startedMillis = now;
    }

    boolean isUp(long now) {
        return verdict(Source.TOPOLOGY, now).isKnown();
    }

    CheckStatus verdict(Source source, long now) {
        List<SourceHealth> all = of(source).values().stream().map(Part::health).toList();
        if (all.isEmpty()) {
            return new CheckStatus(
                    source.label(),
                    now - startedMillis < FIRST_READ_MILLIS ? CheckStatus.State.WARMING : CheckStatus.State.BLIND,
                    "not read yet");
        }
        if (all.stream().allMatch(health -> health.state() == SourceHealth.State.NOT_APPLICABLE)) {
            return new CheckStatus(
                    source.label(), CheckStatus.State.NOT_APPLICABLE, all.get(0).note());
        }
        String blind = describe(all, health -> blindness(health, now));
        return blind.isEmpty()
                ? new CheckStatus(source.label(), CheckStatus.State.FINE, describe(all, SourceHealth::note))
                : new CheckStatus(source.label(), CheckStatus.State.BLIND, blind);
    }

    /** Since when all of these have been readable for a shard, or for every shard if it is empty. */
    long readableSince(List<Source> sources, String shard, long now) {
        return Stream.concat(Stream.of(Source.TOPOLOGY), sources.stream())
                .mapToLong(source -> of(source).isEmpty()
                        ? NEVER
                        : of(source).values().stream()
                                .filter(part -> concerns(part.health().part(), shard))
                                .mapToLong(part ->
                                        blindness(part.health(), now).isEmpty() ? part.fineSinceMillis() : NEVER)
                                .max()
                                .orElse(startedMillis))
                .max()
                .orElse(NEVER);
    }

    boolean isFine(Source source, String part, long now) {
        Part known = of(source).get(part);
        return known != null && blindness(known.health(), now).isEmpty();
    }

    double durationSeconds(Source source) {
        return of(source).values().stream()
                .mapToDouble(part -> part.health().durationSeconds())
                .filter(Double::isFinite)
                .max()
                .orElse(Double.NaN);
    }

    private static boolean concerns(String part, String shard) {
        String owner = part.split("/", -1)[0];
        return shard.isEmpty() || owner.isEmpty() || owner.equals("merged") || owner.equals(shard);
    }

    private String blindness(SourceHealth health, long now) {
        if (health.state() == SourceHealth.State.BLIND) {
            return health.note();
        }
        if (now > health.validUntilMillis()) {
            return "no answer in time";
        }
        return health.source() == Source.STREAM && inventory.lagSeconds(health.part()) > MAX_LAG_SECONDS
                ? "more than a minute behind"
                : "";
    }

    /** Parts with the same note share it, so that a hundred shards do not repeat one sentence. */
    private static String describe(List<SourceHealth> all, Function<SourceHealth, String> note) {
        return all.stream()
                .collect(Collectors.groupingBy(
                        note, TreeMap::new, Collectors.mapping(SourceHealth::part, Collectors.toList())))
                .entrySet()
                .stream()
                .filter(entry -> !entry.getKey().isEmpty())
                .limit(3)
                .map(entry -> entry.getKey()
                        + (entry.getValue().contains("")
                                ? ""
                                : " (" + entry.getValue().stream().limit(5).collect(joining(", "))
                                        + (entry.getValue().size() > 5 ? " and more)" : ")")))
                .collect(joining("; "));
    }

    private Map<String, Part> of(Source source) {
        return parts.computeIfAbsent(source, unused -> new TreeMap<>());
    }
}
