package io.mongowatch.detect.member;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.member.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Judges each primary's number of collections, and its open files against their limit. */
public final class CollectionSprawl implements Detector {
    private static final Threshold COLLECTIONS =
            new Threshold("max_collections", COUNT, 1000, "Collections on one member.");
    private static final Threshold FILES = new Threshold(
            "max_open_files",
            RATIO,
            0.7,
            "Open data files and connections as a share of the limit. Critical from 90%.");
    private static final Metric HELD = Metric.of("member_collections", "Collections on a member.", "shard", "member");
    private static final Metric OPEN = Metric.of(
            "member_open_files_ratio",
            "Open data files and connections as a share of the member's limit.",
            "shard",
            "member");
    private static final Metric CHECKPOINT =
            Metric.of("checkpoint_seconds", "How long a member's last checkpoint took.", "shard", "member");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "collection_sprawl",
            "Too many collections",
            "A member with so many collections that files, memory and checkpoints suffer.",
            "The open-file limit on 6.0, which does not report it.",
            "Raise the open-file limit, which needs a restart of each member. Then merge per-tenant collections into one with a tenant field.",
            List.of(Source.MEMBERS),
            ofSeconds(5),
            List.of(COLLECTIONS, FILES),
            List.of(HELD, OPEN, CHECKPOINT),
            List.of());

    private final Held held = new Held();
    /** The database with the most collections. */
    private String database = "";

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof Catalog catalog) {
            database = catalog.collections().keySet().stream()
                    .collect(Collectors.groupingBy(Namespace::database, Collectors.counting()))
                    .entrySet()
                    .stream()
                    .max(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .orElse("");
        }
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        for (MemberStatus member : round.inventory.members()) {
            MemberStatus.Files files = member.files();
            double open = files.open() + member.memory().connections();
            double used = open / files.openLimit();
            round.metrics.put(HELD, files.collections(), member.shard(), member.member());
            round.metrics.put(OPEN, used, member.shard(), member.member());
            round.metrics.put(CHECKPOINT, files.checkpointSeconds(), member.shard(), member.member());
            double easing = held.held(member.shard()) ? 0.95 : 1;
            boolean nearLimit = used >= round.limit(FILES) * easing && files.open() > open / 2;
            if (member.primary() && (nearLimit || files.collections() >= round.limit(COLLECTIONS) * easing)) {
                held.seconds(round, member.shard());

                String count = COUNT.format(files.collections()) + " collections";
                round.report(SPEC.diagnose(nearLimit && used >= 0.9 ? CRITICAL : WARNING, member.shard())
                        .on(member.shard())
                        .summary(member.member() + " holds " + count + " in " + COUNT.format(files.open())
                                + " open files"
                                + (nearLimit
                                        ? ", and has used " + RATIO.format(used) + " of its open-file limit."
                                        : "."))
                        .culprit(database)
                        .text("member", member.member())
                        .text("largest_database", database)
                        .amount("collections", files.collections(), COUNT)
                        .amount("data_handles", files.dataHandles(), COUNT)
                        .amount("open_files", open, COUNT)
                        .amount("open_files_limit", files.openLimit(), COUNT)
                        .amount("checkpoint_seconds", files.checkpointSeconds(), SECONDS)
                        .confirmedBy(Confirm.onMember(member.member(), "db.serverStatus().catalogStats")));
            }
        }
    }
}
