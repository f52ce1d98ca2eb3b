package io.mongowatch.detect.load;

import io.mongowatch.detect.Assessment;
import io.mongowatch.diagnose.Baseline;
import io.mongowatch.diagnose.Blame;
import io.mongowatch.diagnose.Bottleneck;
import io.mongowatch.diagnose.Cause;
import io.mongowatch.diagnose.Explanation;
import io.mongowatch.diagnose.Explanations;
import io.mongowatch.diagnose.Resources;
import io.mongowatch.diagnose.Situation;
import io.mongowatch.diagnose.SlowedWork;
import io.mongowatch.diagnose.Victims;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.ledger.load.IndexChanges;
import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.ledger.load.MemberLoad;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.FirstConnections;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.member.Roster;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one member: learns what is usual while nothing is harmed, and judges each new reading by that. */
final class MemberWatch {
    /** An open slowdown goes on while it passes this part of its limits. */
    private static final double RELEASE = 0.5;

    /** After a restart or an election the cache is cold, and earlier days are no measure. */
    private static final long SETTLING_MILLIS = 15 * 60_000;

    /** No hour of a slowdown is recorded on two days, so that it cannot become the middle of a week. */
    private static final long RECORDED_HARM_MILLIS = 12 * UsualLatencies.HOUR_MILLIS;

    private static final long DROP_BEFORE_ONSET_MILLIS = 10 * 60_000;
    private static final long DROP_AT_ONSET_MILLIS = 60_000;

    final MemberId member;
    final MemberLoad load;

    private final Baseline baseline;
    private LoadSpan hour;
    private long harmedMillis;
    private OptionalLong onsetMillis = OptionalLong.empty();
    private Optional<Judgement> judgement = Optional.empty();
    private boolean fillsItsHost;
    private Optional<Blame> hostFiller = Optional.empty();

    /**
     * What one reading showed.
     *
     * @param suspects the collections whose mean time is far up
     * @param apps the applications whose usual work is slow
     */
    record Judgement(
            LoadSpan window,
            List<Explanation> explanations,
            List<Bottleneck> ruledOut,
            List<String> missing,
            List<Namespace> suspects,
            List<String> apps) {
        Judgement over(LoadSpan later) {
            return new Judgement(later, explanations, ruledOut, missing, suspects, apps);
        }

        long atMillis() {
            return window.endMillis();
        }
    }

    MemberWatch(MemberId member, MemberLoad load) {
        this.member = member;
        this.load = load;
        baseline = new Baseline(load.lifetime());
        hour = load.lifetime().emptyLike();
    }

    int sizeBytes() {
        return 4096
                + baseline.sizeBytes()
                + hour.sizeBytes()
                + judgement.map(made -> made.window().sizeBytes()).orElse(0);
    }

    boolean hasLearnt() {
        return baseline.isLearnt();
    }

    /** Whether it has something to judge by: its own baseline, or that of a slowdown which is still open. */
    boolean knowsWhatIsUsual(Assessment assessment) {
        return hasLearnt() || new UsualLatencies(assessment.memos(), member.shard(), load.isPrimary()).keepsAny();
    }

    Optional<Judgement> judgement() {
        return judgement;
    }

    boolean sharesItsHostWith(MemberWatch other) {
        return !equals(other) && machine().equals(other.machine());
    }

    private String machine() {
        return member.host().replaceFirst(":\\d+$", "");
    }

    boolean fillsItsHost() {
        return fillsItsHost;
    }

    /** Whose work makes it fill its host's CPU while it is not slow itself. */
    Optional<Blame> hostFiller() {
        return hostFiller;
    }

    /** Keeps its present load, which harms another member, from becoming usual. */
    void harmsANeighbour() {
        harmedMillis = judgement.map(Judgement::atMillis).orElse(harmedMillis);
    }

    /** When the harm that is under way began. */
    OptionalLong onsetMillis() {
        return onsetMillis;
    }

    OptionalDouble usualSeconds(Traffic traffic) {
        return baseline.of(traffic).stream()
                .mapToDouble(Baseline.Usual::latencySeconds)
                .findFirst();
    }

    /** Takes the reading that the ledger has just added. */
    void advance(Assessment assessment, Optional<Diagnosis> finding) {
        // A finding eases the limits only where it is. On a new primary, that is anywhere in its shard.
        boolean open = finding.filter(said -> onsetMillis.isPresent()
                        || SlowdownWords.names(said, member)
                        || (!baseline.isLearnt() && said.shard().equals(member.shard())))
                .isPresent();
        List<LoadSpan> spans = load.spans();
        if (spans.isEmpty()) {
            return;
        }
        UsualLatencies latencies = new UsualLatencies(assessment.memos(), member.shard(), load.isPrimary());
        load.justLeft().stream().filter(span -> span.endMillis() > harmedMillis).forEach(baseline::learn);
        LoadSpan newest = spans.get(spans.size() - 1);
        record(newest, latencies, assessment.topology().shards().size());
        Situation situation =
                new Situation(LoadSpan.sum(spans), load.thirds(), baseline, context(assessment, latencies, finding));
        boolean goesOn = open || onsetMillis.isPresent();
        List<SlowedWork> slowed = Victims.of(situation, open ? RELEASE : 1);
        boolean harmed = open ? !slowed.isEmpty() : slowed.stream().anyMatch(SlowedWork::throughout);
        if (!harmed) {
            onsetMillis = OptionalLong.empty();
        } else if (load.hasWholeWindow()) {
            harmedMillis = newest.endMillis();
            latencies.keep(slowed, assessment.now());
            // Harm reaches the first third of the window when it is two thirds of the window old.
            long ageMillis = goesOn ? 0 : Math.round(situation.now().seconds() * 750);
            onsetMillis = OptionalLong.of(onsetMillis.orElse(newest.endMillis() - ageMillis));
        }
        fillsItsHost = baseline.isLearnt() && new Resources(situation).fillsTheHost();
        hostFiller = fillsItsHost && !harmed ? Explanations.ofAFullHost(situation) : Optional.empty();
        Judgement latest = judge(situation, harmed ? slowed : List.of());
        // As a fault fades, the window mixes it with what came after, and would point at its victims.
        boolean stands = harmed && open && isFading(situation);
        judgement = Optional.of(judgement
                .filter(before -> stands && !before.explanations().isEmpty())
                .map(before -> before.over(situation.now()))
                .orElse(latest));
    }

    private static boolean isFading(Situation situation) {
        return active(situation.lastThird()) < 0.7 * active(situation.now());
    }

    private static double active(LoadSpan span) {
        return Stream.of(Wait.values()).mapToDouble(span::active).sum();
    }

    private void record(LoadSpan span, UsualLatencies latencies, int shards) {
        long hourMillis = hour.endMillis() / UsualLatencies.HOUR_MILLIS * UsualLatencies.HOUR_MILLIS;
        if (span.endMillis() >= hourMillis + UsualLatencies.HOUR_MILLIS) {
            boolean longHarm = span.endMillis() - onsetMillis.orElse(span.endMillis()) > RECORDED_HARM_MILLIS;
            if (hour.seconds() >= 1800 && !longHarm) {
                latencies.record(hourMillis, hour, shards);
            }
            hour = hour.emptyLike();
        }
        hour.add(span);
        hour.activities().clear();
    }

    private Judgement judge(Situation situation, List<SlowedWork> slowed) {
        Resources resources = new Resources(situation);
        return new Judgement(
                situation.now(),
                Explanations.of(situation, slowed),
                slowed.isEmpty() ? List.of() : resources.ruledOut(),
                resources.missing(),
                Victims.suspects(situation)
                        .filter(Traffic::isOfOneCollection)
                        .map(Traffic::namespace)
                        .toList(),
                slowed.stream()
                        .flatMap(work -> work.victims().stream())
                        .map(Activity::appName)
                        .distinct()
                        .toList());
    }

    private Situation.Context context(Assessment assessment, UsualLatencies latencies, Optional<Diagnosis> finding) {
        long now = assessment.now();
        return new Situation.Context() {
            @Override
            public double leastFactor(Traffic traffic) {
                return assessment.covers(collectionOf(traffic))
                        ? assessment.limit(Slowdown.FACTOR, collectionOf(traffic))
                        : Double.POSITIVE_INFINITY;
            }

            @Override
            public double leastAddedSeconds(Traffic traffic) {
                return assessment.limit(Slowdown.ADDED, collectionOf(traffic));
            }

            @Override
            public double usualSeconds(Traffic traffic, double recentSeconds) {
                double bounded = latencies.withinEarlierDays(traffic, now, recentSeconds);
                return now - load.startedMillis() < SETTLING_MILLIS ? Math.max(bounded, recentSeconds) : bounded;
            }

            @Override
            public OptionalDouble keptSeconds(Traffic traffic) {
                return latencies.kept(traffic);
            }

            @Override
            public boolean lostAnIndex(Predicate<Namespace> collections) {
                return assessment
                        .ledger(IndexChanges.SPEC)
                        .withADropSince(onsetMillis.orElse(now) - DROP_BEFORE_ONSET_MILLIS)
                        .anyMatch(collections);
            }

            @Override
            public boolean hasJustLostAnIndex() {
                return assessment
                        .ledger(IndexChanges.SPEC)
                        .withADropSince(onsetMillis.orElse(now) - DROP_AT_ONSET_MILLIS)
                        .findAny()
                        .isPresent();
            }

            @Override
            public Optional<Duration> connectedBeforeOnset(Activity activity) {
                return assessment
                        .read(FirstConnections.class)
                        .ifKnown()
                        .map(first -> first.openedMillis().get(activity))
                        .map(millis -> Duration.ofMillis(onsetMillis.orElse(now) - millis));
            }

            @Override
            public Optional<Situation.Told> told() {
                return finding.flatMap(said -> said.get(EvidenceKeys.CAUSE)
                        .flatMap(cause -> Labelled.find(Cause.values(), cause))
                        .map(cause -> new Situation.Told(
                                cause, said.get(EvidenceKeys.APP_NAME).orElse(""))));
            }

            @Override
            public boolean hasOtherMembers() {
                return assessment
                        .read(Roster.class, new ShardId(member.shard()))
                        .shows(all -> all.members().size() > 1);
            }
        };
    }

    private static @Nullable Namespace collectionOf(Traffic traffic) {
        return traffic.isOfOneCollection() ? traffic.namespace() : null;
    }
}
