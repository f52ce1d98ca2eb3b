package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.signal.Condition;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/**
 * Reads the number of collections on each shard's primary, and its open files and connections against the limit of the
 * process.
 *
 * <p>Fires when the primary has 1,000 collections, or has used 70% of that limit mostly for data files. If the server
 * reports no limit, only the count can fire, and a member near the common limit of 1,024 files is unknown.
 *
 * <p>Is critical from 90% of the limit.
 *
 * <p>Clears when both figures are 5% under their thresholds.
 */
public final class CollectionSprawl extends Detector {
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
    private static final EvidenceKey<Double> COLLECTION_COUNT = EvidenceKey.amount("collections", COUNT);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "collection_sprawl", "Too many collections", DetectorSpec.Scope.SHARD)
            .sees("A member with so many collections that files, memory and checkpoints suffer.")
            .cannotSee("The open-file limit on 6.0, which does not report it. A member with many open files is "
                    + "unknown there.")
            .remedy("Raise the open-file limit, which needs a restart of each member. Then merge per-tenant "
                    + "collections into one with a tenant field.")
            .onAtlas("Drop unused collections and indexes, or move to a larger tier, since Atlas sets the "
                    + "open-file limit itself. Then merge per-tenant collections into one with a tenant field.")
            .needs(MemberStatus.class, Roster.class, HostLimits.class)
            .uses(Catalog.class)
            .warmup(ofSeconds(5))
            .thresholds(COLLECTIONS, FILES)
            .metrics(HELD, OPEN, CHECKPOINT)
            .sizedBy(COLLECTION_COUNT)
            .build();

    private static final EvidenceKey<String> LARGEST_DATABASE = EvidenceKey.text("largest_database");
    private static final EvidenceKey<Double> DATA_HANDLES = EvidenceKey.amount("data_handles", COUNT);
    private static final EvidenceKey<Double> OPEN_FILES = EvidenceKey.amount("open_files", COUNT);
    private static final EvidenceKey<Double> OPEN_FILES_LIMIT = EvidenceKey.amount("open_files_limit", COUNT);
    private static final EvidenceKey<Double> CHECKPOINT_SECONDS = EvidenceKey.amount("checkpoint_seconds", SECONDS);
    private static final Condition MANY = Condition.above(COLLECTIONS).releasedAt(0.95);
    private static final Condition FULL = Condition.above(FILES).releasedAt(0.95);
    private static final double COMMON_FILE_LIMIT = 1024;

    private String largestDatabase = "";

    public CollectionSprawl() {
        super(SPEC);
        on(Catalog.class, (catalog, assessment) -> largestDatabase = largestDatabase(catalog));
    }

    private static String largestDatabase(Catalog catalog) {
        return catalog.collections().keySet().stream()
                .collect(Collectors.groupingBy(Namespace::database, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shard(assessment, shard -> {
            Members.answering(shard, assessment).forEach(member -> export(member, assessment));
            return Members.judgePrimary(shard, assessment, primary -> judge(primary, assessment));
        });
    }

    private static void export(MemberStatus member, Assessment assessment) {
        assessment.metrics().put(HELD, member.files().collections(), member.shard(), member.host());
        assessment.metrics().put(OPEN, shareOfLimit(member, assessment), member.shard(), member.host());
        assessment.metrics().put(CHECKPOINT, member.files().checkpointSeconds(), member.shard(), member.host());
    }

    private static OptionalDouble descriptors(MemberStatus member) {
        return member.files().open().stream()
                .flatMap(files -> member.memory().connections().stream().map(connections -> files + connections))
                .findFirst();
    }

    private static OptionalDouble limit(MemberStatus member, Assessment assessment) {
        return assessment
                .read(HostLimits.class, member.subject())
                .ifKnown()
                .map(HostLimits::openFiles)
                .orElse(OptionalDouble.empty());
    }

    private static OptionalDouble shareOfLimit(MemberStatus member, Assessment assessment) {
        return limit(member, assessment).stream()
                .filter(limit -> limit > 0)
                .flatMap(limit -> descriptors(member).stream().map(open -> open / limit))
                .findFirst();
    }

    private Verdict judge(MemberStatus primary, Assessment assessment) {
        if (primary.files().collections().isEmpty()) {
            return Verdict.unreported("its primary does not report its number of collections");
        }
        FindingId id = SPEC.id(primary.shard());
        double collections = primary.files().collections().getAsDouble();
        // If connections take most of the limit, the trouble is theirs.
        boolean mostlyFiles =
                primary.files().open().orElse(0) > descriptors(primary).orElse(0) / 2;
        OptionalDouble nearLimit = shareOfLimit(primary, assessment).stream()
                .filter(used -> mostlyFiles && assessment.meets(id, FULL, used))
                .findFirst();
        Verdict sight =
                assessment.read(HostLimits.class, primary.subject()).judge(host -> sight(primary, host, assessment));
        boolean fires = nearLimit.isPresent() || assessment.meets(id, MANY, collections);
        // A limit that the server never reports must not hold a finding about the count open.
        if (!fires && sight.doubt() != null && sight.doubt().kind() == Doubt.Kind.PARTIAL) {
            assessment.findings().clear(id);
        }
        // The count alone would make a warning of a finding whose files may still be running out.
        if (!fires || (sight.doubt() != null && assessment.findings().isCritical(id))) {
            return sight;
        }
        return Verdict.firing(diagnose(id, primary, collections, nearLimit, assessment))
                .and(sight);
    }

    private static Verdict sight(MemberStatus primary, HostLimits host, Assessment assessment) {
        if (descriptors(primary).isEmpty()) {
            return Verdict.unreported("its primary does not report its open files");
        }
        double shareOfCommonLimit = primary.files().open().orElse(0) / COMMON_FILE_LIMIT;
        return host.openFiles().orElse(0) <= 0 && shareOfCommonLimit >= assessment.limit(FILES)
                ? Verdict.partial("it holds many files open, and its limit on them is not known")
                : Verdict.CLEAR;
    }

    private Diagnosis diagnose(
            FindingId id, MemberStatus primary, double collections, OptionalDouble nearLimit, Assessment assessment) {
        MemberStatus.Files files = primary.files();
        return SPEC.diagnose(id, nearLimit.orElse(0) >= 0.9 ? CRITICAL : WARNING)
                .on(primary.shard())
                .summary(primary.host() + " holds " + COUNT.format(collections) + " collections"
                        + (files.open().isPresent()
                                ? " in " + COUNT.format(files.open().getAsDouble()) + " open files"
                                : "")
                        + (nearLimit.isPresent()
                                ? ", and has used " + RATIO.format(nearLimit.getAsDouble()) + " of its open-file limit."
                                : "."))
                .culprit(largestDatabase)
                .with(MEMBER, primary.host())
                .with(LARGEST_DATABASE, largestDatabase)
                .headline(COLLECTION_COUNT, collections)
                .with(DATA_HANDLES, files.dataHandles())
                .with(OPEN_FILES, descriptors(primary))
                .with(OPEN_FILES_LIMIT, limit(primary, assessment))
                .with(CHECKPOINT_SECONDS, files.checkpointSeconds())
                .confirmedBy(Members.confirmOn(primary.host(), "member.serverStatus().catalogStats"));
    }
}
