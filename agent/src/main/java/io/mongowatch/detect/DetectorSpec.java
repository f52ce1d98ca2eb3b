package io.mongowatch.detect;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Input;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Source;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Unit;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.KnownLogins;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.BiPredicate;
import java.util.function.ToDoubleBiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A detector's declaration. Settings, alert rules, dashboard panels and the reference docs are made from it.
 *
 * @param sees what it reports, in a sentence
 * @param cannotSee what it misses
 * @param atlasRemedy what to do instead where Atlas refuses the usual remedies, or empty
 * @param needs the observations and probes without whose sources it is never clear
 * @param uses those that it also reads or asks, and can do without
 * @param ledgers those that it judges
 * @param warmup how long it must have had all that it needs before it may be clear
 * @param resumptions what becomes of an open finding after a restart
 * @param causedBy the kinds of finding that can explain this one, likeliest first
 * @param size the evidence by which one finding is larger or worse than another, if there is any
 * @param isHarm whether its findings are harm, so that their likely cause alerts at once
 * @param blames which operations cause a finding, if its application is to be named from the samples
 */
public record DetectorSpec(
        String kind,
        String title,
        Scope scope,
        String sees,
        String cannotSee,
        String remedy,
        String atlasRemedy,
        List<Class<? extends Input>> needs,
        List<Class<? extends Input>> uses,
        List<LedgerSpec<?>> ledgers,
        Duration warmup,
        List<Resumption> resumptions,
        List<Threshold> thresholds,
        List<Metric> metrics,
        List<String> causedBy,
        @Nullable EvidenceKey<Double> size,
        boolean isHarm,
        @Nullable BiPredicate<Diagnosis, Shape> blames,
        Past past) {

    /** What a detector can tell of the time before the agent watched. */
    public enum Past {
        UNSEEN,
        /** The writes of the past are played through it. */
        REPLAYED,
        /** It is given estimates from those writes, and judges the present with them. */
        ESTIMATED
    }

    /** What each of a detector's findings is about. */
    public enum Scope {
        CLUSTER,
        SHARD,
        MEMBER,
        COLLECTION,
        DOCUMENT
    }

    public static Builder of(String kind, String title, Scope scope) {
        return new Builder(kind, title, scope);
    }

    /** The id of one of its findings. The parts are whatever tells that apart from others of its kind. */
    public FindingId id(Object... parts) {
        return new FindingId(kind, List.of(parts));
    }

    /** Starts a diagnosis that has the usual remedy. */
    public Diagnosis.Builder diagnose(FindingId id, Severity severity) {
        return Diagnosis.of(id, severity).remedy(remedy);
    }

    public OptionalDouble sizeOf(Diagnosis diagnosis) {
        return Stream.ofNullable(size)
                .flatMap(key -> diagnosis.get(key).stream())
                .mapToDouble(Double::doubleValue)
                .findFirst();
    }

    public Optional<Unit> sizeUnit() {
        return Optional.ofNullable(size).flatMap(EvidenceKey::unit);
    }

    /** The subject of a saved diagnosis. A document whose key was redacted is known only by its collection. */
    public Subject subjectOf(Diagnosis diagnosis) {
        Namespace namespace = requireNonNullElse(diagnosis.namespace(), new Namespace("", ""));
        return switch (scope) {
            case CLUSTER -> Subject.CLUSTER;
            case SHARD -> new ShardId(diagnosis.shard());
            case MEMBER ->
                diagnosis
                        .get(EvidenceKeys.MEMBER)
                        .<Subject>map(host -> new MemberId(diagnosis.shard(), host))
                        .orElse(Subject.CLUSTER);
            case COLLECTION -> namespace;
            case DOCUMENT ->
                diagnosis
                        .get(DOCUMENT_KEY)
                        .<Subject>map(key -> new DocumentId(namespace, key))
                        .orElse(namespace);
        };
    }

    /** Those of the sources that it needs. */
    public List<Source> neededAmong(List<Source> sources) {
        return needs.stream()
                .flatMap(input ->
                        sources.stream().filter(source -> source.offers().contains(input)))
                .distinct()
                .toList();
    }

    /** Throws unless it declares this input, so that no verdict rests on something whose loss goes unnoticed. */
    void requireDeclared(Class<? extends Input> input) {
        if (!needs.contains(input) && !uses.contains(input)) {
            throw new IllegalStateException(kind + " does not declare " + input.getSimpleName());
        }
    }

    /** The name of the alert for a kind of finding, and of its runbook. */
    public static String alertName(String kind) {
        return "Mongo"
                + Stream.of(kind.split("_"))
                        .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                        .collect(joining());
    }

    /** Collects the parts of a declaration by name. */
    public static final class Builder {
        private final String kind;
        private final String title;
        private final Scope scope;
        private final List<Class<? extends Input>> needs = new ArrayList<>();
        private final List<Class<? extends Input>> uses = new ArrayList<>();
        private final List<Resumption> resumptions = new ArrayList<>();
        private List<LedgerSpec<?>> ledgers = List.of();
        private String sees = "";
        private String cannotSee = "";
        private String remedy = "";
        private String atlasRemedy = "";
        private Duration warmup = Duration.ZERO;
        private List<Threshold> thresholds = List.of();
        private List<Metric> metrics = List.of();
        private List<String> causedBy = List.of();
        private @Nullable EvidenceKey<Double> size;
        private boolean isHarm;
        private Past past = Past.UNSEEN;
        private @Nullable BiPredicate<Diagnosis, Shape> blames;

        private Builder(String kind, String title, Scope scope) {
            this.kind = kind;
            this.title = title;
            this.scope = scope;
        }

        public Builder sees(String text) {
            sees = text;
            return this;
        }

        public Builder cannotSee(String text) {
            cannotSee = text;
            return this;
        }

        public Builder remedy(String text) {
            remedy = text;
            return this;
        }

        @SafeVarargs
        public final Builder needs(Class<? extends Input>... inputs) {
            Collections.addAll(needs, inputs);
            return this;
        }

        @SafeVarargs
        public final Builder uses(Class<? extends Input>... inputs) {
            Collections.addAll(uses, inputs);
            return this;
        }

        public Builder judges(LedgerSpec<?>... all) {
            ledgers = List.of(all);
            return this;
        }

        public Builder onAtlas(String text) {
            atlasRemedy = text;
            return this;
        }

        public Builder warmup(Duration duration) {
            warmup = duration;
            return this;
        }

        /** After a restart, or a gap in the writes that it needs, an open finding is unknown for this long. */
        public Builder window(Duration length, String reason) {
            return window((finding, assessment) -> length.toSeconds(), reason);
        }

        /** The same, for a number of seconds that depends on the finding or the settings. */
        public Builder window(ToDoubleBiFunction<OpenFinding, Assessment> seconds, String reason) {
            resumptions.add(new Resumption.Window(seconds, reason));
            return this;
        }

        /** After a restart, a saved finding goes on firing, reworded, until this many seconds after it opened. */
        public Builder relists(ToDoubleBiFunction<OpenFinding, Assessment> seconds, UnaryOperator<Diagnosis> reworded) {
            resumptions.add(new Resumption.Listing(seconds, reworded));
            return this;
        }

        public Builder thresholds(Threshold... all) {
            thresholds = List.of(all);
            return this;
        }

        public Builder metrics(Metric... all) {
            metrics = List.of(all);
            return this;
        }

        public Builder causedBy(String... kinds) {
            causedBy = List.of(kinds);
            return this;
        }

        public Builder sizedBy(EvidenceKey<Double> key) {
            size = key;
            return this;
        }

        public Builder asHarm() {
            isHarm = true;
            return this;
        }

        public Builder blames(BiPredicate<Diagnosis, Shape> causes) {
            blames = causes;
            return uses(TopShapes.class, Probe.SampleOperations.class, KnownLogins.class);
        }

        public Builder looksBack(Past how) {
            past = how;
            return this;
        }

        public DetectorSpec build() {
            return new DetectorSpec(
                    kind,
                    title,
                    scope,
                    sees,
                    cannotSee,
                    remedy,
                    atlasRemedy,
                    List.copyOf(needs),
                    List.copyOf(uses),
                    ledgers,
                    warmup,
                    List.copyOf(resumptions),
                    thresholds,
                    metrics,
                    causedBy,
                    size,
                    isHarm,
                    blames,
                    past);
        }
    }
}
