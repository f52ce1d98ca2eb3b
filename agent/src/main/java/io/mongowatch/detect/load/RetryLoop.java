package io.mongowatch.detect.load;

import static java.time.Duration.ofMinutes;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.load.LoadLedger;
import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.ledger.load.MemberLoad;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/**
 * Reads each member's count of errors, beside the inserts that were tried and stored, and the operations of each
 * collection. The server does not count errors by kind or collection, so the agent takes the collection whose
 * operations can account for them.
 *
 * <p>Fires when, in each third of the last 30 seconds, 50 operations a second have failed, and they are at least two
 * thirds of those of their kind on that collection. Errors other than refused inserts must also be a fifth of
 * all the member's operations. Duplicates that are refused now and then do not count, and nor do transactions that
 * meet a write conflict, which hot_document reports.
 *
 * <p>Clears when the last ten seconds are under half that rate.
 */
public final class RetryLoop extends Detector {
    private static final Threshold RATE =
            new Threshold("min_rate", Unit.PER_SECOND, 50, "Reported from this many failures.");
    private static final Metric FAILURES =
            Metric.of("failed_operations_per_second", "The errors that a member has raised.", "shard", "member");
    private static final EvidenceKey<Double> FAILURE_RATE = EvidenceKey.amount("failures_per_second", Unit.PER_SECOND);
    private static final EvidenceKey<String> ERROR = EvidenceKey.text("error");
    private static final EvidenceKey<String> INDEX = EvidenceKey.index("index");
    private static final DetectorSpec SPEC = DetectorSpec.of("retry_loop", "Retry loop", DetectorSpec.Scope.MEMBER)
            .sees("An operation that fails again and again; its collection and application and, for a refused insert,"
                    + " the unique index.")
            .cannotSee("The error's name, which the server does not count. Errors that mongos raises"
                    + " itself. A loop among many more operations of its kind that succeed.")
            .remedy("Find the error in the application's log. Retry only errors that can pass, a limited number of"
                    + " times, and wait longer each time. Do not drop a unique index to silence it.")
            .needs(MemberWork.class, Roster.class)
            .uses(
                    LoadSample.class,
                    WriteBatch.class,
                    Probe.SampleOperations.class,
                    Revisit.Indexes.class,
                    IndexUse.class)
            .judges(LoadLedger.SPEC)
            .thresholds(RATE)
            .metrics(FAILURES)
            .sizedBy(FAILURE_RATE)
            .build();

    private static final Condition FAILING = Condition.above(RATE).releasedAt(0.5);
    private static final double MOST_ERRORS_PER_CONFLICT = 20;
    private static final double MOST_ERRORS_PER_INSERT = 4;
    private static final double LEAST_SHARE = 2 / 3.0;
    private static final double LEAST_SHARE_OF_ALL = 0.2;

    /** The collections that could be meant, and how much of late has really been written to each. */
    private final SubjectMap<Namespace, Stored> candidates = memory.cache(stored -> 1024);

    private static final class Stored {
        final RateWindow writes = new RateWindow();
        List<String> uniqueIndexes = List.of();
    }

    public RetryLoop() {
        super(SPEC);
        on(WriteBatch.class, (batch, assessment) -> {
            if (!candidates.isEmpty()) {
                batch.summary()
                        .collections()
                        .forEach(written -> candidates
                                .find(written.namespace())
                                .ifPresent(stored -> stored.writes.add(assessment.now(), written.count())));
            }
        });
        on(
                IndexUse.class,
                (found, assessment) -> candidates
                        .find(found.subject())
                        .ifPresent(stored -> stored.uniqueIndexes = found.indexes().stream()
                                .filter(index -> index.hasAny(Index.Trait.UNIQUE)
                                        && !index.name().equals("_id_"))
                                .map(Index::name)
                                .toList()));
    }

    @Override
    public void assess(Assessment assessment) {
        Set<Namespace> wanted = new HashSet<>();
        ShardMembers.each(
                assessment,
                member -> assessment
                        .ledger(LoadLedger.SPEC)
                        .of(member)
                        .map(load -> judge(member, load, wanted, assessment))
                        .orElseGet(() -> ShardMembers.unfollowed(assessment)));
        candidates.removeIf((namespace, stored) -> !wanted.contains(namespace));
    }

    /**
     * The server counts each exception that it throws, and one failure may throw several. So refused inserts, which
     * can be counted exactly, stand for all the errors that they could explain. A transaction that meets a conflict is
     * meant to be tried again, and throws about eleven on 6.0.
     */
    private static double failures(LoadSpan span) {
        double errors = span.of(Vital.ERRORS).orElse(0);
        double conflicted = Math.min(
                span.of(Vital.WRITE_CONFLICTS).orElse(0),
                span.of(Vital.TRANSACTIONS_ABORTED).orElse(0));
        double unexplained = Math.max(0, errors - MOST_ERRORS_PER_CONFLICT * conflicted);
        double refused = Math.min(errors, refusedInserts(span));
        return refused >= unexplained / MOST_ERRORS_PER_INSERT ? refused : unexplained;
    }

    private static double refusedInserts(LoadSpan span) {
        return span.of(Vital.INSERTS_TRIED).orElse(0)
                - span.of(Vital.DOCUMENTS_INSERTED).orElse(0);
    }

    private Verdict judge(MemberId member, MemberLoad load, Set<Namespace> wanted, Assessment assessment) {
        List<LoadSpan> spans = load.spans();
        Verdict unfired = load.hasWholeWindow() || (assessment.isEnding() && !spans.isEmpty())
                ? Verdict.CLEAR
                : ShardMembers.WARMING;
        if (spans.isEmpty()) {
            return unfired;
        }
        OptionalDouble latest = spans.get(spans.size() - 1).of(Vital.ERRORS);
        assessment.metrics().put(FAILURES, latest, member.shard(), member.host());
        FindingId id = SPEC.id(member.host());
        boolean open = assessment.findings().lastSaid(id).isPresent();
        if (latest.isEmpty()) {
            return Verdict.unreported("it does not report its errors");
        }
        if (!open && !assessment.meets(id, FAILING, latest.getAsDouble())) {
            return unfired;
        }
        List<LoadSpan> thirds = load.thirds();
        LoadSpan last = thirds.get(thirds.size() - 1);
        List<Traffic> suspects = suspects(last, assessment);
        for (Traffic suspect : suspects) {
            wanted.add(suspect.namespace());
            candidates.touch(suspect.namespace(), Stored::new);
        }
        List<Traffic> fitting = fitting(suspects, last, 1, assessment);
        Optional<Traffic> failing = fitting.stream().findFirst().filter(only -> fitting.size() == 1);
        failing.filter(traffic -> traffic.kind() == Traffic.Kind.INSERT)
                .ifPresent(traffic -> assessment.refresh(new Revisit.Indexes(traffic.namespace()), ofMinutes(5)));
        Optional<Activity> culprit = failing.flatMap(traffic -> mainOf(traffic, LoadSpan.sum(spans)));
        if (culprit.isEmpty()) {
            failing.ifPresent(traffic -> assessment.wantSamples(traffic.namespace()));
        }
        boolean lasts = (open ? List.of(last) : thirds)
                .stream().allMatch(span -> assessment.meets(id, FAILING, failures(span)));
        return lasts
                        && (open || unfired.equals(Verdict.CLEAR))
                        && !isAmongSuccesses(suspects, last, open ? 0.5 : 1, assessment)
                ? Verdict.firing(diagnose(member, last, failing, culprit, assessment))
                : unfired;
    }

    /** The traffics that have about as many operations as there are failures, or more. */
    private static List<Traffic> suspects(LoadSpan span, Assessment assessment) {
        double failures = failures(span);
        boolean inserts = refusedInserts(span) >= failures / 2;
        return span.traffic().stream()
                .filter(traffic -> traffic.isOfOneCollection()
                        && assessment.covers(traffic.namespace())
                        && inserts == (traffic.kind() == Traffic.Kind.INSERT)
                        && perSecond(span, traffic) >= LEAST_SHARE * failures)
                .toList();
    }

    private static double perSecond(LoadSpan span, Traffic traffic) {
        return span.timing(traffic).count() / span.seconds();
    }

    /** Those that could consist mostly of the failures. Writes that the feed shows have not failed. */
    private List<Traffic> fitting(List<Traffic> suspects, LoadSpan span, double ease, Assessment assessment) {
        double failures = failures(span);
        return suspects.stream()
                .filter(traffic -> failures >= ease * LEAST_SHARE * perSecond(span, traffic))
                .filter(traffic -> traffic.isRead()
                        || candidates.find(traffic.namespace()).stream()
                                .allMatch(stored ->
                                        stored.writes.perSecond(assessment.now(), 10) < perSecond(span, traffic) / 2))
                .toList();
    }

    /**
     * Whether the failures may be a small part of work that succeeds. Only refused inserts can be traced to their
     * collection for certain, so other errors must stand out among all of the member's operations.
     */
    private boolean isAmongSuccesses(List<Traffic> suspects, LoadSpan span, double ease, Assessment assessment) {
        double failures = failures(span);
        if (refusedInserts(span) < failures / 2) {
            double all = perSecond(span, Traffic.READS) + perSecond(span, Traffic.WRITES);
            return failures < ease * LEAST_SHARE_OF_ALL * all
                    || (!suspects.isEmpty()
                            && fitting(suspects, span, ease, assessment).isEmpty());
        }
        return span.traffic().stream().anyMatch(Traffic::isOfOneCollection)
                ? fitting(suspects, span, ease, assessment).isEmpty()
                : refusedInserts(span)
                        < ease * LEAST_SHARE * span.of(Vital.INSERTS_TRIED).orElse(0);
    }

    private static Optional<Activity> mainOf(Traffic traffic, LoadSpan span) {
        List<Activity> caught =
                span.activities().keySet().stream().filter(traffic::includes).toList();
        double all = caught.stream()
                .mapToDouble(each -> span.presence(each).catches())
                .sum();
        return caught.stream()
                .filter(each -> span.presence(each).catches() >= Math.max(2, LEAST_SHARE * all))
                .findFirst();
    }

    private Diagnosis diagnose(
            MemberId member,
            LoadSpan span,
            Optional<Traffic> failing,
            Optional<Activity> culprit,
            Assessment assessment) {
        FindingId id = SPEC.id(member.host());
        double failures = failures(span);
        boolean inserts = refusedInserts(span) >= failures / 2;
        String collection =
                failing.map(traffic -> traffic.namespace().toString()).orElse("");
        // A name stands while nothing is caught.
        Optional<Diagnosis> before = assessment
                .findings()
                .lastSaid(id)
                .filter(said -> said.get(EvidenceKeys.BLAMED_COLLECTION).equals(Optional.of(collection)));
        String app = culprit.map(Activity::appName)
                .or(() -> before.flatMap(said -> said.get(EvidenceKeys.APP_NAME)))
                .orElse("");
        List<String> unique = failing.flatMap(traffic -> candidates.find(traffic.namespace()))
                .map(stored -> stored.uniqueIndexes)
                .filter(names -> inserts)
                .orElse(List.of());
        String index = unique.size() == 1 ? unique.get(0) : "";
        return SPEC.diagnose(id, Severity.WARNING)
                .on(member.shard())
                .summary(Unit.COUNT.format(Math.rint(failures)) + (inserts ? " inserts" : " operations")
                        + " a second fail on "
                        + member.host() + (collection.isEmpty() ? "" : ", in " + collection)
                        + (app.isEmpty() ? "" : ", from " + app) + "."
                        + (index.isEmpty() ? "" : " Its unique index is " + FieldPaths.sayableIndex(index) + "."))
                .culprit(app)
                .since(span.endMillis() - 30_000)
                .with(EvidenceKeys.MEMBER, member.host())
                .headline(FAILURE_RATE, Math.rint(failures))
                .with(EvidenceKeys.BLAMED_COLLECTION, collection)
                .with(
                        EvidenceKeys.OPERATION,
                        failing.map(traffic -> traffic.kind().label()).orElse(""))
                .with(ERROR, inserts ? "a duplicate key, or a document that fails validation" : "")
                .with(INDEX, index)
                .with(EvidenceKeys.APP_NAME, app)
                .with(EvidenceKeys.QUERY_SHAPE, culprit.map(Activity::shape).orElse(""))
                .confirmedBy(Confirm.onMember(member.host(), "db.serverStatus().asserts"));
    }
}
