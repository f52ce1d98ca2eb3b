package io.mongowatch.engine.run;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Doubt;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Fact;
import io.mongowatch.model.Input;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.write.WriteBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Which sources can be read, and since when. A source that has gone silent is blind. */
public final class SourceAvailability {
    private static final long NEVER = Long.MAX_VALUE;
    private static final long FIRST_READ_MILLIS = 30_000;
    private static final double MAX_LAG_SECONDS = 60;
    private static final int MAX_NOTES = 3;
    private static final int MAX_PARTS_NAMED = 5;

    private final List<Source> sources;
    private final Source topology;
    private final Inventory inventory;
    private final Clock clock;
    private final Map<String, Map<String, Part>> parts = new HashMap<>();
    /** Detectors ask about the same few sources for thousands of subjects in one round. */
    private final Map<List<Object>, Optional<Doubt>> answers = new HashMap<>();

    private long answersSecond;
    private long startedMillis;
    private OptionalLong lastAnswerMillis = OptionalLong.empty();

    private record Part(SourceHealth health, long fineSinceMillis) {}

    public SourceAvailability(List<Source> sources, Inventory inventory, Clock clock) {
        this.sources = sources;
        this.inventory = inventory;
        this.clock = clock;
        topology = offering(Topology.class).findFirst().orElseThrow();
        startedMillis = clock.millis();
    }

    private Stream<Source> offering(Class<? extends Input> input) {
        return sources.stream().filter(source -> source.offers().contains(input));
    }

    /** A poll can end after the role was lost, so only the watcher listens to every source. */
    public void update(SourceHealth health, boolean watching) {
        Source source = sources.stream()
                .filter(each -> each.name().equals(health.source()))
                .findFirst()
                .orElseThrow();
        if (!watching && !source.local()) {
            return;
        }
        if (source.equals(topology) && health.state() == SourceHealth.State.FINE) {
            lastAnswerMillis = OptionalLong.of(clock.millis());
        }
        answers.clear();
        if (health.state() == SourceHealth.State.GONE) {
            partsOf(source).remove(health.part());
            if (isStream(source)) {
                inventory.streams().remove(health.part());
            }
            return;
        }
        Part last = partsOf(source).get(health.part());
        boolean unbroken = last != null && whyBlind(source, last.health()).isEmpty();
        partsOf(source)
                .put(
                        health.part(),
                        new Part(health, unbroken ? requireNonNull(last).fineSinceMillis() : clock.millis()));
    }

    /** Windows over the stream start again after a gap. */
    public void gap() {
        offering(WriteBatch.class)
                .forEach(source -> partsOf(source).replaceAll((name, part) -> new Part(part.health(), clock.millis())));
    }

    public void roleChanged() {
        sources.stream().filter(source -> !source.local()).forEach(source -> parts.remove(source.name()));
        answers.clear();
        startedMillis = clock.millis();
    }

    /** How long the agent has had its present role. */
    public double roleSeconds() {
        return (clock.millis() - startedMillis) / 1000.0;
    }

    /** When the database last answered, on the agent's clock. A frozen one counts as up for some seconds longer. */
    public OptionalLong lastAnswerMillis() {
        return lastAnswerMillis;
    }

    public boolean isUp() {
        return status(topology, "").isKnown();
    }

    /** Whether the database is up, and every part of the sources of this input can be read. */
    public boolean canRead(Class<? extends Input> input) {
        return canRead(input, "");
    }

    /** The same, for the parts that concern one shard. */
    public boolean canRead(Class<? extends Input> input, String shard) {
        return isUp()
                && offering(input).allMatch(source -> status(source, shard).isKnown());
    }

    /** Why neither the writes nor the members of a shard can be read, or empty if either can. */
    public String troubleOn(String shard) {
        List<CheckStatus> own = statuses(Stream.concat(offering(MemberStatus.class), offering(WriteBatch.class)), shard)
                .toList();
        return !own.isEmpty() && own.stream().allMatch(status -> status.state() == CheckStatus.State.BLIND)
                ? own.get(0).reason()
                : "";
    }

    /** The state of a source or detector that only the watcher runs, on an agent that is not the watcher. */
    public CheckStatus notWatching(String name, Role role) {
        if (!role.equals(Role.UNDECIDED)) {
            return new CheckStatus(name, CheckStatus.State.STANDBY, "standby; the watcher is " + role.watcher());
        }
        return isUp()
                ? new CheckStatus(name, CheckStatus.State.WARMING, "warming up")
                : new CheckStatus(name, CheckStatus.State.BLIND, "the database has not been reached");
    }

    /** The state of the parts of a source that concern a shard, or of all its parts for an empty name. */
    public CheckStatus status(Source source, String shard) {
        if (partsOf(source).isEmpty()) {
            return new CheckStatus(
                    source.name(),
                    clock.millis() - startedMillis < FIRST_READ_MILLIS
                            ? CheckStatus.State.WARMING
                            : CheckStatus.State.BLIND,
                    "not read yet");
        }
        List<SourceHealth> all = concerning(source, shard).map(Part::health).toList();
        if (!all.isEmpty() && all.stream().allMatch(health -> health.state() == SourceHealth.State.NOT_APPLICABLE)) {
            return new CheckStatus(
                    source.name(), CheckStatus.State.NOT_APPLICABLE, all.get(0).note());
        }
        String blind = describe(all, health -> whyBlind(source, health));
        return blind.isEmpty()
                ? new CheckStatus(source.name(), CheckStatus.State.FINE, describe(all, SourceHealth::note))
                : new CheckStatus(source.name(), CheckStatus.State.BLIND, blind);
    }

    Optional<String> whyNotApplicable(List<Source> needed) {
        return statuses(needed.stream(), "")
                .filter(status -> status.state() == CheckStatus.State.NOT_APPLICABLE)
                .map(CheckStatus::reason)
                .findFirst();
    }

    /** Why the database, or one of these sources, cannot be read for a shard. */
    public Optional<Doubt> blindness(List<Source> needed, String shard) {
        return firstBlind(withTopology(needed), shard);
    }

    /** Why the source of a kind of fact cannot be read for a shard. */
    public Optional<Doubt> blindness(Class<? extends Fact> kind, String shard) {
        if (answersSecond != clock.millis() / 1000) {
            answersSecond = clock.millis() / 1000;
            answers.clear();
        }
        return answers.computeIfAbsent(List.of(kind, shard), unused -> firstBlind(offering(kind), shard));
    }

    private Optional<Doubt> firstBlind(Stream<Source> among, String shard) {
        return among.filter(source -> status(source, shard).state() == CheckStatus.State.BLIND)
                .findFirst()
                .map(source -> new Doubt(
                        Doubt.Kind.BLIND,
                        source.name() + ": " + status(source, shard).reason(),
                        obstacle(source, shard)));
    }

    private Obstacle obstacle(Source source, String shard) {
        boolean withheld = concerning(source, shard)
                .map(Part::health)
                .anyMatch(
                        health -> health.state() == SourceHealth.State.BLIND && health.obstacle() == Obstacle.WITHHELD);
        return withheld ? Obstacle.WITHHELD : Obstacle.FAULT;
    }

    /** The limits that these sources put on what they cover. */
    String notes(List<Source> needed) {
        return statuses(withTopology(needed), "")
                .map(CheckStatus::reason)
                .filter(note -> !note.isEmpty())
                .distinct()
                .collect(joining("; "));
    }

    /** Since when all of these have been readable for a shard, or for every shard if it is empty. */
    long readableSince(List<Source> needed, String shard) {
        return withTopology(needed)
                .mapToLong(source -> concerning(source, shard)
                        .mapToLong(part -> whyBlind(source, part.health()).isEmpty() ? part.fineSinceMillis() : NEVER)
                        .max()
                        .orElse(partsOf(source).isEmpty() ? NEVER : startedMillis))
                .max()
                .orElseThrow();
    }

    public boolean isStreamFine(String name) {
        return offering(WriteBatch.class)
                .anyMatch(source -> Optional.ofNullable(partsOf(source).get(name))
                        .filter(part -> whyBlind(source, part.health()).isEmpty())
                        .isPresent());
    }

    public OptionalDouble durationSeconds(Source source) {
        return partsOf(source).values().stream()
                .flatMapToDouble(part -> part.health().durationSeconds().stream())
                .max();
    }

    private Stream<Source> withTopology(List<Source> needed) {
        return Stream.concat(Stream.of(topology), needed.stream());
    }

    private Stream<CheckStatus> statuses(Stream<Source> among, String shard) {
        return among.map(source -> status(source, shard));
    }

    /** A part is named for its shard, and a stream perhaps for a database after a slash. */
    private Stream<Part> concerning(Source source, String shard) {
        return partsOf(source).values().stream().filter(part -> {
            String name = part.health().part();
            return shard.isEmpty() || name.isEmpty() || isNamedFor(name, shard) || isNamedFor(name, "merged");
        });
    }

    private static boolean isNamedFor(String part, String owner) {
        return part.startsWith(owner) && (part.length() == owner.length() || part.charAt(owner.length()) == '/');
    }

    private String whyBlind(Source source, SourceHealth health) {
        if (health.state() == SourceHealth.State.BLIND) {
            return health.note().isEmpty() ? "cannot be read" : health.note();
        }
        if (clock.millis() > health.validUntilMillis()) {
            return "no answer in time";
        }
        return isStream(source) && inventory.streams().lagSeconds(health.part()) > MAX_LAG_SECONDS
                ? "more than a minute behind"
                : "";
    }

    private static boolean isStream(Source source) {
        return source.offers().contains(WriteBatch.class);
    }

    /** Parts with the same note share it, so that a hundred shards do not repeat one sentence. */
    private static String describe(List<SourceHealth> all, Function<SourceHealth, String> note) {
        Map<String, List<String>> partsByNote = new TreeMap<>();
        for (SourceHealth health : all) {
            String text = note.apply(health);
            if (!text.isEmpty()) {
                partsByNote.computeIfAbsent(text, unused -> new ArrayList<>()).add(health.part());
            }
        }
        return partsByNote.entrySet().stream()
                .limit(MAX_NOTES)
                .map(entry -> entry.getKey() + named(entry.getValue()))
                .collect(joining("; "));
    }

    private static String named(List<String> parts) {
        return parts.contains("")
                ? ""
                : parts.stream()
                        .limit(MAX_PARTS_NAMED)
                        .collect(joining(", ", " (", parts.size() > MAX_PARTS_NAMED ? " and more)" : ")"));
    }

    private Map<String, Part> partsOf(Source source) {
        return parts.computeIfAbsent(source.name(), unused -> new TreeMap<>());
    }
}
