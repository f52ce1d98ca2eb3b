package io.mongowatch.detect.load;

import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Assessment;
import io.mongowatch.diagnose.Blame;
import io.mongowatch.diagnose.Bottleneck;
import io.mongowatch.diagnose.Cause;
import io.mongowatch.diagnose.SlowedWork;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.Identity;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.member.ReplicaStatus;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts a slowdown into evidence and sentences. */
final class SlowdownWords {
    static final EvidenceKey<Double> LATENCY = EvidenceKey.amount("latency_seconds", Unit.SECONDS);

    private static final EvidenceKey<Double> USUAL = EvidenceKey.amount("usual_latency_seconds", Unit.SECONDS);
    private static final EvidenceKey<String> BOTTLENECK = EvidenceKey.text("bottleneck");
    private static final EvidenceKey<List<String>> AFFECTED = EvidenceKey.names("affected_apps");
    private static final EvidenceKey<List<String>> MEMBERS = EvidenceKey.names("affected_members");
    private static final EvidenceKey<List<String>> RULED_OUT = EvidenceKey.names("ruled_out");
    private static final EvidenceKey<String> SECOND_BOTTLENECK = EvidenceKey.text("second_bottleneck");
    private static final EvidenceKey<String> SECOND_CAUSE = EvidenceKey.text("second_cause");
    private static final EvidenceKey<String> SECOND_APP = EvidenceKey.text("second_app_name");
    private static final EvidenceKey<String> SECOND_SHAPE = EvidenceKey.query("second_query_shape");

    private static final int MAX_NAMES = 10;
    private static final int MAX_NAMES_IN_A_SENTENCE = 3;

    private static final String ACTIVE_OPERATIONS =
            "db.getSiblingDB(\"admin\").aggregate([{$currentOp: {allUsers: true}},"
                    + " {$match: {active: true, \"cursor.tailable\": {$ne: true}, appName: {$exists: true}}},"
                    + " {$group: {_id: {app: \"$appName\", ns: \"$ns\", plan: \"$planSummary\"}, operations:"
                    + " {$sum: 1}}}, {$sort:"
                    + " {operations: -1}}])";

    private static final String REMEDY_FOR_A_COPY = "Let the copy finish if the harm is bearable: one that is ended"
            + " starts again from nothing. Otherwise give the balancer a window at a quiet time, abort a reshard that"
            + " has not begun to commit, or have the new member sync from a secondary.";

    private SlowdownWords() {}

    static Diagnosis diagnose(Incident incident, Severity severity, Optional<Diagnosis> open, Assessment assessment) {
        Incident.Placed first = incident.explanations().get(0);
        Optional<Incident.Placed> second =
                incident.explanations().stream().skip(1).findFirst();
        MemberId member = first.watch().member;
        Blame blame = first.blame();
        List<SlowedWork> slowed = first.explanation().slowed();
        SlowedWork worst = slowed.stream()
                .filter(work -> work.traffic().kind() != Traffic.Kind.SYNC)
                .findFirst()
                .orElse(slowed.get(0));
        List<String> affected = affected(incident);
        List<String> ruledOut = ruledOut(incident);
        String summary = harm(worst, member) + " " + explain(first, assessment)
                + second.map(other -> " Besides, " + besides(other, member) + " " + explain(other, assessment))
                        .orElse("")
                + heldUp(affected);
        // The shard is a label of the alert, so it stays the first that was named.
        return Slowdown.SPEC
                .diagnose(Slowdown.SPEC.id(), severity)
                .on(open.map(Diagnosis::shard).orElse(member.shard()))
                .since(first.watch().onsetMillis().orElse(assessment.now()))
                .summary(summary)
                .culprit(blame.appName().isEmpty() ? culpritWithoutAName(blame) : blame.appName())
                .remedy(isACopy(blame) ? REMEDY_FOR_A_COPY : remedy(blame.cause()))
                .with(EvidenceKeys.MEMBER, member.host())
                .with(BOTTLENECK, bottleneck(first))
                .with(EvidenceKeys.CAUSE, blame.cause().label())
                .with(EvidenceKeys.APP_NAME, blame.appName())
                .with(EvidenceKeys.QUERY_SHAPE, shape(first))
                .with(
                        EvidenceKeys.BLAMED_COLLECTION,
                        blame.culprit()
                                .filter(Activity::hasCollection)
                                .map(activity -> activity.namespace().toString())
                                .orElse(""))
                .headline(LATENCY, worst.latencySeconds())
                .with(USUAL, worst.usualSeconds())
                .with(AFFECTED, affected)
                .with(MEMBERS, members(incident))
                .with(SECOND_BOTTLENECK, second.map(SlowdownWords::bottleneck).orElse(""))
                .with(
                        SECOND_CAUSE,
                        second.map(other -> other.blame().cause().label()).orElse(""))
                .with(SECOND_APP, second.map(other -> other.blame().appName()).orElse(""))
                .with(SECOND_SHAPE, second.map(SlowdownWords::shape).orElse(""))
                .with(RULED_OUT, ruledOut)
                .with(EvidenceKeys.ESTIMATED, isEstimated(incident, open))
                .with(EvidenceKeys.NOTE, note(incident, open))
                .chart(chart(incident.judgement().window(), member))
                .confirmedBy(Confirm.onMember(member.host(), ACTIVE_OPERATIONS));
    }

    /** Whether no agent has seen what was usual before it. */
    static boolean isEstimated(Incident incident, Optional<Diagnosis> open) {
        return !incident.worst().hasLearnt()
                && open.flatMap(said -> said.get(EvidenceKeys.ESTIMATED)).orElse(true);
    }

    static boolean names(Diagnosis said, MemberId member) {
        return said.get(EvidenceKeys.MEMBER).equals(Optional.of(member.host()))
                || said.get(MEMBERS).orElse(List.of()).contains(member.host());
    }

    private static boolean isACopy(Blame blame) {
        return blame.cause() == Cause.BULK_WRITE
                && blame.culprit()
                        .filter(work -> work.kind() == Activity.Kind.COPY)
                        .isPresent();
    }

    private static String culpritWithoutAName(Blame blame) {
        return blame.cause() == Cause.UNEXPLAINED ? "" : blame.cause().label();
    }

    private static String bottleneck(Incident.Placed placed) {
        return placed.explanation().bottleneck().map(Bottleneck::label).orElse("");
    }

    private static String shape(Incident.Placed placed) {
        return placed.blame()
                .culprit()
                .filter(activity -> !activity.isUnlogged())
                .map(Activity::shape)
                .orElse("");
    }

    /** An application that is to blame is no victim, unless it has harmed only itself. */
    private static List<String> affected(Incident incident) {
        List<String> all = incident.harmed().stream()
                .flatMap(watch -> watch.judgement().orElseThrow().apps().stream())
                .filter(app -> !app.isEmpty() && !app.equals(Identity.APP_NAME))
                .distinct()
                .toList();
        List<String> others = all.stream()
                .filter(app -> incident.explanations().stream()
                        .noneMatch(placed -> placed.blame().appName().equals(app)))
                .toList();
        return (others.isEmpty() ? all : others)
                .stream().limit(MAX_NAMES).sorted().toList();
    }

    private static List<String> members(Incident incident) {
        return incident.harmed().size() < 2
                ? List.of()
                : incident.harmed().stream()
                        .map(watch -> watch.member.host())
                        .sorted()
                        .limit(MAX_NAMES)
                        .toList();
    }

    private static List<String> ruledOut(Incident incident) {
        return incident.judgement().ruledOut().stream()
                .map(Bottleneck::label)
                .filter(label -> incident.explanations().stream()
                        .noneMatch(placed -> bottleneck(placed).equals(label)))
                .toList();
    }

    private static String note(Incident incident, Optional<Diagnosis> open) {
        List<String> missing = incident.judgement().missing();
        return ((!isEstimated(incident, open)
                                ? ""
                                : "The agent did not see this begin, so it compares with the server's sums since its"
                                        + " start. What it calls new may have run before. ")
                        + (missing.isEmpty() ? "" : "It was judged without " + String.join(", and ", missing) + "."))
                .strip();
    }

    private static Chart chart(LoadSpan window, MemberId member) {
        Map<String, Double> active = new LinkedHashMap<>();
        Stream.of(Wait.values()).forEach(wait -> active.put(wait.label().replace('_', ' '), window.active(wait)));
        return new Chart.Bars("Active operations on " + member.host(), Unit.COUNT, active);
    }

    private static String subject(Traffic traffic) {
        return switch (traffic.kind()) {
            case FIND -> "Reads of " + traffic.namespace();
            case COMMAND -> "Commands on " + traffic.namespace();
            case INSERT -> "Inserts into " + traffic.namespace();
            case UPDATE -> "Updates of " + traffic.namespace();
            case DELETE -> "Deletes from " + traffic.namespace();
            case READ -> "Reads";
            case WRITE -> "Writes";
            case COMMIT -> "Majority writes";
            case SYNC -> "Syncs of the journal";
        };
    }

    private static String harm(SlowedWork work, MemberId member) {
        return subject(work.traffic()) + " on " + member.host() + " take " + Unit.SECONDS.format(work.latencySeconds())
                + ", " + Unit.COUNT.format(Math.rint(work.factor())) + " times as long as usual.";
    }

    private static String besides(Incident.Placed other, MemberId first) {
        String what = subject(other.explanation().slowed().get(0).traffic());
        MemberId member = other.watch().member;
        return Character.toLowerCase(what.charAt(0)) + what.substring(1)
                + (member.equals(first) ? "" : " on " + member.host()) + " have a second cause.";
    }

    private static String explain(Incident.Placed placed, Assessment assessment) {
        String where = placed.explanation()
                .bottleneck()
                .map(bottleneck -> switch (bottleneck) {
                    case CPU -> "The time goes to the CPU";
                    case TICKETS -> "They queue for tickets";
                    case CACHE -> "The cache is too small for what is read and written";
                    case DISK -> "They wait for the disk";
                    case LOCK -> "They wait for a lock";
                    case WRITE_CONFLICT -> "They conflict over the same documents";
                    case WRITE_CONCERN -> "They wait for their write concern";
                    case FLOW_CONTROL -> "Flow control holds them back";
                })
                .orElse("Nothing that the agent measures is short");
        String shared = placed.neighbour()
                .map(other -> ", which it shares with " + other.member.host())
                .orElse("");
        return where + shared + why(placed, assessment) + ".";
    }

    private static String why(Incident.Placed placed, Assessment assessment) {
        Blame blame = placed.blame();
        String work = blame.culprit().map(SlowdownWords::describe).orElse("");
        String share =
                blame.share() >= 0.1 ? ", and takes " + Unit.RATIO.format(blame.share()) + " of the running time" : "";
        return switch (blame.cause()) {
            case NEW_QUERY -> ": " + work + " is new" + share;
            case MORE_TRAFFIC ->
                blame.culprit()
                        .map(activity -> activity.kind() == Activity.Kind.LOGIN
                                ? ": far more connections are opened than usual"
                                        + (activity.appName().isEmpty() ? "" : ", by " + activity.appName())
                                : ": " + work + " runs far more often" + share)
                        .orElse(": there is far more work than usual");
            case PLAN_CHANGE -> ": " + work + " costs far more to run than it did" + share;
            case INDEX_DROPPED -> ": " + work + " has lost its index" + share;
            case INDEX_BUILD -> ": an index is being built, by " + work;
            case BULK_WRITE -> ": " + work + (isACopy(blame) ? " copies data in bulk" : " writes in bulk") + share;
            case BLOCKER ->
                work.isEmpty() ? ": several applications are in their way" : ": " + work + " is in their way";
            case LAGGING_MEMBER -> ": " + laggard(placed.watch().member, assessment) + " is slow to replicate";
            case SLOW_STORAGE -> ": the storage has become slow";
            case OTHER_PROCESS -> ": another process on the host takes it";
            case UNEXPLAINED ->
                work.isEmpty()
                        ? ", and the cause is not known"
                        : ": " + work + " has grown" + share
                                + ". It may be new, run more often, or cost more than it did";
        };
    }

    private static String describe(Activity activity) {
        String what = activity.shape().isEmpty() ? "work" : Evidence.Query.withoutMapKeys(activity.shape());
        return what
                + (activity.hasCollection() ? " on " + activity.namespace() : "")
                + (activity.appName().isEmpty() ? "" : " from " + activity.appName());
    }

    /** A member is named only if it is the only other one, or was last seen behind. */
    private static String laggard(MemberId primary, Assessment assessment) {
        List<ReplicaStatus.Member> others =
                assessment.read(ReplicaStatus.class, new ShardId(primary.shard())).ifKnown().stream()
                        .flatMap(status -> status.members().stream())
                        .filter(other -> !other.name().equals(primary.host()))
                        .toList();
        return others.stream()
                .filter(other ->
                        others.size() == 1 || (other.up() && other.lagSeconds().orElse(0) >= 2))
                .min(Comparator.comparingDouble(other -> other.lagSeconds().orElse(0)))
                .map(ReplicaStatus.Member::name)
                .orElse("a secondary");
    }

    private static String heldUp(List<String> apps) {
        if (apps.isEmpty()) {
            return "";
        }
        int more = apps.size() - MAX_NAMES_IN_A_SENTENCE;
        return " Held up: " + apps.stream().limit(MAX_NAMES_IN_A_SENTENCE).collect(joining(", "))
                + (more > 0 ? " and " + more + " more." : ".");
    }

    static String remedy(Cause cause) {
        return switch (cause) {
            case NEW_QUERY ->
                "Have the query's owner pause it or roll it back, and index or rewrite it before it runs again. Ending"
                        + " its operations helps only until it sends more.";
            case MORE_TRAFFIC ->
                "Find out whether the extra requests are wanted, or are retries. Limit them in the application, with a"
                        + " smaller pool and a growing wait between retries. More connections make it worse. If"
                        + " it opens them again and again, have it keep one client and its pool.";
            case PLAN_CHANGE ->
                "Explain the query with the values that are slow, and compare its plans. Give it an index that fits all"
                        + " of its filter. If a new index took it over, hide that index, which can be undone.";
            case INDEX_DROPPED ->
                "Build the dropped index again, with the key and options that it had. For a pipeline, it may have been"
                        + " on a collection that is joined. The build adds load until it is done, so pause the query"
                        + " meanwhile if you can.";
            case INDEX_BUILD ->
                "Let the build finish if the harm is bearable. If not, end it with dropIndexes on the index that is"
                        + " being built, and start it again at a quiet time. Do not restart a member to stop it.";
            case BULK_WRITE ->
                "Have the job write in smaller batches, with pauses and a majority write concern. Do not end a write"
                        + " of many documents unless it is safe to run again: what it has done is not undone. If it"
                        + " is the TTL monitor, let it finish, and next time shorten the retention in small steps.";
            case BLOCKER ->
                "Have the holder's owner stop it, or shorten its transactions. Ending a transaction loses its writes,"
                        + " and its application may start it again.";
            case LAGGING_MEMBER ->
                "Look at that secondary's disk, CPU and network, and take readers off it. Do not lower the write"
                        + " concern or turn off flow control: a failover could then lose acknowledged writes.";
            case SLOW_STORAGE ->
                "Check the volume's latency, its IOPS and burst credits, and any snapshot that is running. If only the"
                        + " primary's disk is slow and a secondary has caught up, step the primary down.";
            case OTHER_PROCESS ->
                "Run top on that host, and stop or move what competes with the server. If nothing shows, look at the"
                        + " steal time, and at the instance's CPU credits.";
            case UNEXPLAINED ->
                "Open the Load view at this time, and cut it by query and by application. Compare the onset with"
                        + " releases and with the timeline. Change nothing on a guess.";
        };
    }
}
