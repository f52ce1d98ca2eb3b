package io.mongowatch.detect.load;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Identity;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Reads how many of each member's cursors are open and idle, and groups them by the query that opened them. The server
 * does not say whose a cursor is unless it came through mongos, so the application is otherwise the only one that
 * samples catch running that query.
 *
 * <p>Fires when the number has risen in each third of the last 90 seconds, and by 200 in all. A large, steady number
 * does not count, and nor does one step up.
 *
 * <p>Alerts like any state, counting only the time in which the number rises or abandoned cursors time out.
 *
 * <p>Clears when half of the rise is gone, or the number has been level for ten minutes without any timing out.
 */
public final class CursorLeak extends Detector {
    private static final Threshold RISE =
            new Threshold("min_rise", Unit.COUNT, 200, "Reported when idle cursors rise by this many in 90 seconds.");
    private static final Metric IDLE =
            Metric.of("idle_cursors", "The cursors that are open on a member, and not in use.", "shard", "member");
    private static final EvidenceKey<Double> CURSORS = EvidenceKey.amount("cursors", Unit.COUNT);
    private static final EvidenceKey<Double> BEFORE = EvidenceKey.amount("cursors_before", Unit.COUNT);
    private static final EvidenceKey<Double> TREND = EvidenceKey.amount("cursors_per_second", Unit.PER_SECOND);
    private static final DetectorSpec SPEC = DetectorSpec.of("cursor_leak", "Cursor leak", DetectorSpec.Scope.MEMBER)
            .sees("Cursors or change streams that are opened and never closed; their query and application.")
            .cannotSee("A leak of under about two cursors a second. Cursors that only a mongos holds.")
            .remedy("Close each cursor in the application, also when it stops reading early or fails. Restarting the"
                    + " application frees them for now.")
            .needs(MemberWork.class, Roster.class)
            .uses(IdleCursors.Find.class, IdleCursors.class, LoadSample.class, Probe.SampleOperations.class)
            .window(ofSeconds(100), "its cursors have not been counted for long enough")
            .thresholds(RISE)
            .metrics(IDLE)
            .sizedBy(CURSORS)
            .build();

    private static final long WINDOW_MILLIS = 90_000;
    private static final long LEVEL_MILLIS = 600_000;
    private static final int POINTS = 24;
    private static final int MAX_OPENERS = 8;

    private final SubjectMap<MemberId, Count> counts = memory.map(count -> 4096);

    private static final class Count {
        final Trend idle = new Trend(POINTS);
        final Set<String> openers = new HashSet<>();
        Optional<IdleCursors.Group> largest = Optional.empty();
        double peak;
        long timedOutMillis;
        long leakedMillis;
    }

    public CursorLeak() {
        super(SPEC);
        on(MemberWork.class, (work, assessment) -> take(work));
        on(
                IdleCursors.class,
                (found, assessment) -> counts.find(found.member()).ifPresent(count -> {
                    Optional<IdleCursors.Group> largest =
                            found.groups().stream().findFirst();
                    if (!largest.map(IdleCursors.Group::shape).equals(count.largest.map(IdleCursors.Group::shape))) {
                        count.openers.clear();
                    }
                    count.largest = largest;
                }));
        on(
                LoadSample.class,
                (sample, assessment) -> counts.find(sample.member())
                        .ifPresent(count -> count.largest.ifPresent(group -> noteOpeners(count, group, sample))));
    }

    private void take(MemberWork work) {
        Count count = counts.touch(work.subject(), Count::new);
        if (work.sinceStart()) {
            count.idle.clear();
        } else if (work.vitals().getOrDefault(Vital.CURSORS_TIMED_OUT, 0.0) >= work.seconds() / 2) {
            count.timedOutMillis = work.atMillis();
        }
        Optional.ofNullable(work.vitals().get(Vital.IDLE_CURSORS))
                .ifPresent(idle -> count.idle.add(work.atMillis(), idle));
    }

    /** The opening of a change stream has no shape, and goes by its command's name. */
    private static void noteOpeners(Count count, IdleCursors.Group group, LoadSample sample) {
        sample.active().stream()
                .map(LoadSample.Sighting::activity)
                .filter(activity -> activity.namespace().equals(group.namespace())
                        && activity.shape().equals(group.changeStream() ? "aggregate" : group.shape())
                        && !activity.appName().equals(Identity.APP_NAME)
                        && count.openers.size() < MAX_OPENERS)
                .forEach(activity -> count.openers.add(activity.appName()));
    }

    @Override
    public void assess(Assessment assessment) {
        ShardMembers.each(
                assessment,
                member -> counts.find(member)
                        .filter(count -> count.idle.last().isPresent())
                        .map(count -> judge(member, count, assessment))
                        .orElse(Verdict.unreported("it does not report its cursors")));
    }

    private static Verdict judge(MemberId member, Count count, Assessment assessment) {
        Point now = count.idle.last().orElseThrow();
        assessment.metrics().put(IDLE, now.value(), member.shard(), member.host());
        FindingId id = SPEC.id(member.host());
        Optional<Double> before = assessment.findings().lastSaid(id).flatMap(said -> said.get(BEFORE));
        double least = assessment.limit(RISE) * (before.isPresent() ? 0.25 : 1);
        boolean hasWindow = count.idle.spanMillis() >= WINDOW_MILLIS - 10_000;
        double[] marks = IntStream.rangeClosed(0, 3)
                .mapToDouble(third -> count.idle
                        .at(now.atMillis() - (3 - third) * WINDOW_MILLIS / 3)
                        .orElse(
                                hasWindow || before.isPresent()
                                        ? count.idle.points().get(0).value()
                                        : now.value()))
                .toArray();
        boolean rises = marks[3] - marks[0] >= least
                && IntStream.range(0, 3).allMatch(third -> marks[third + 1] - marks[third] >= least / 6);
        boolean leaks = rises || (before.isPresent() && now.atMillis() - count.timedOutMillis < WINDOW_MILLIS);
        count.leakedMillis = leaks || count.leakedMillis == 0 ? now.atMillis() : count.leakedMillis;
        count.peak = before.isPresent() ? Math.max(count.peak, now.value()) : now.value();
        boolean remains = before.filter(start -> now.value() - start > Math.max(least, (count.peak - start) / 2))
                .isPresent();
        if (!rises && !(remains && now.atMillis() - count.leakedMillis < LEVEL_MILLIS)) {
            count.largest = Optional.empty();
            boolean mayRise = count.idle.spanMillis() < WINDOW_MILLIS / 3 || count.idle.riseSince(0) >= least / 6;
            return mayRise && !hasWindow && !assessment.isEnding()
                    ? Verdict.warming("its cursors have not been counted for long enough")
                    : Verdict.CLEAR;
        }
        assessment.refresh(new IdleCursors.Find(member), ofMinutes(2));
        if (count.largest.isPresent() && owner(count).isEmpty() && leaks) {
            assessment.wantSamples(member);
        }
        double perSecond = (marks[3] - marks[0]) * 1000 / WINDOW_MILLIS;
        return Verdict.firing(diagnose(member, count, before.orElse(marks[0]), perSecond, leaks));
    }

    private static String owner(Count count) {
        return count.largest
                .map(IdleCursors.Group::appName)
                .filter(name -> !name.isEmpty())
                .orElse(count.openers.size() == 1 ? count.openers.iterator().next() : "");
    }

    private static Diagnosis diagnose(MemberId member, Count count, double before, double perSecond, boolean leaks) {
        double cursors = count.idle.last().orElseThrow().value();
        // The largest group may be an application's steady streams, which were there before.
        Optional<IdleCursors.Group> group =
                count.largest.filter(found -> found.count() >= (cursors - before) / 2 && cursors - before > before);
        String app = group.isPresent() ? owner(count) : "";
        String most = group.map(found -> " Most are " + (found.changeStream() ? "change streams" : "queries")
                        + (found.namespace() == null ? "" : " on " + found.namespace())
                        + (app.isEmpty() ? "" : " from " + app) + ".")
                .orElse("");
        return SPEC.diagnose(SPEC.id(member.host()), Severity.WARNING)
                .on(member.shard())
                .summary("Idle cursors on " + member.host() + " have risen from " + Unit.COUNT.format(before) + " to "
                        + Unit.COUNT.format(cursors) + "." + most)
                .culprit(app)
                .paused(!leaks)
                .with(EvidenceKeys.MEMBER, member.host())
                .headline(CURSORS, cursors)
                .with(BEFORE, before)
                .with(TREND, perSecond)
                .with(EvidenceKeys.APP_NAME, app)
                .with(
                        EvidenceKeys.BLAMED_COLLECTION,
                        group.map(IdleCursors.Group::namespace)
                                .map(Namespace::toString)
                                .orElse(""))
                .with(
                        EvidenceKeys.QUERY_SHAPE,
                        group.map(IdleCursors.Group::shape).orElse(""))
                .chart(new Chart.Series("Idle cursors", Unit.COUNT, count.idle.points()))
                .confirmedBy(Confirm.onMember(member.host(), "db.serverStatus().metrics.cursor"));
    }
}
