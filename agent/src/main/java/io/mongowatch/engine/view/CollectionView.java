package io.mongowatch.engine.view;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexProposal;
import io.mongowatch.model.collection.IndexVerdict;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one collection, as the outputs may show it. Its times are on the wall clock.
 *
 * @param measuredAt when its statistics were read; null if they have not been
 * @param largestReach which documents the largest were found among; null if none has been looked at
 * @param indexes null if they have not been read
 * @param shardKey as mongosh writes it; empty if it is not sharded, and null if that is not known
 * @param keyProblems null if the key has not been tried and no finding blames it
 * @param findings those that are open, most urgent first
 * @param notCovered what is not known, in sentences
 * @param examined whether all that an audit reads of it has been read
 */
public record CollectionView(
        Namespace namespace,
        @Nullable Instant measuredAt,
        OptionalDouble documents,
        OptionalDouble sizeBytes,
        OptionalDouble growthBytesPerDay,
        OptionalDouble writesPerSecond,
        List<Document> largest,
        Extremes.@Nullable Reach largestReach,
        Extremes.@Nullable LongArray longestArray,
        Extremes.@Nullable Reach arrayReach,
        @Nullable List<Index> indexes,
        @Nullable String shardKey,
        @Nullable List<String> keyProblems,
        List<Part> shards,
        List<Query> queries,
        List<Finding> findings,
        List<String> notCovered,
        boolean examined,
        Details details) {

    /** What a name stands for. A view holds no data, and has no figures. */
    public enum Type implements Labelled {
        COLLECTION,
        TIMESERIES,
        VIEW
    }

    /**
     * Its further figures. Each time says when a figure was measured, and is null if there is none.
     *
     * @param readsPerSecond on the primaries
     * @param buckets those of a time series, whose documents are then an estimate of its measurements
     * @param applications all their shapes together, the busiest first
     * @param proposals the indexes to create
     * @param proposalGaps why some of those may be missing, in sentences
     */
    public record Details(
            Type type,
            OptionalDouble readsPerSecond,
            OptionalDouble buckets,
            @Nullable Instant largestAt,
            @Nullable Instant arrayAt,
            @Nullable Instant indexesAt,
            List<Application> applications,
            List<IndexProposal> proposals,
            List<String> proposalGaps) {
        public static Details none(Type type) {
            return new Details(
                    type,
                    OptionalDouble.empty(),
                    OptionalDouble.empty(),
                    null,
                    null,
                    null,
                    List.of(),
                    List.of(),
                    List.of());
        }
    }

    /** The seconds of the servers' time that an application takes each second. Its name may be empty. */
    public record Application(String appName, double busyRatio) {}

    /** One of the largest documents. Its key is Extended JSON, or empty if it is withheld. */
    public record Document(
            String key, double sizeBytes, @Nullable Instant measuredAt) {}

    /**
     * One index.
     *
     * @param usesPartial whether some member's uses are missing
     * @param redundantTo another that serves all its queries, or empty
     * @param advice in sentences; empty if there is nothing to say
     * @param hideCommand the first step of its removal, for mongosh; empty unless that is advised and its name is shown
     */
    public record Index(
            String name,
            String key,
            List<String> traits,
            double uses,
            double countedSeconds,
            boolean usesPartial,
            IndexVerdict verdict,
            String redundantTo,
            String advice,
            String hideCommand) {
        public boolean unused() {
            return verdict == IndexVerdict.UNUSED;
        }
    }

    /** Its part on one shard. The rates count operations, between the last two readings of the statistics. */
    public record Part(
            String shard,
            double sizeBytes,
            double documents,
            OptionalDouble chunks,
            OptionalDouble writesPerSecond,
            OptionalDouble readsPerSecond) {}

    /** A shape that was caught running, with the seconds of the servers' time that it takes each second. */
    public record Query(String shape, String appName, double busyRatio) {}

    /** What there is to say of a view. */
    static CollectionView ofView(Namespace namespace) {
        OptionalDouble none = OptionalDouble.empty();
        return new CollectionView(
                namespace,
                null,
                none,
                none,
                none,
                none,
                List.of(),
                null,
                null,
                null,
                null,
                "",
                null,
                List.of(),
                List.of(),
                List.of(),
                List.of("Everything: it is a view, which holds no data of its own."),
                true,
                Details.none(Type.VIEW));
    }

    public OptionalDouble largestBytes() {
        return largest.stream().mapToDouble(Document::sizeBytes).max();
    }

    public boolean holdsData() {
        return details.type() != Type.VIEW;
    }

    /** Its indexes that are unused or redundant. */
    public Stream<Index> removable() {
        return Stream.ofNullable(indexes)
                .flatMap(List::stream)
                .filter(index -> index.verdict().isRemoval());
    }

    /** The one that saves most comes first. */
    public static List<IndexProposal> proposalsIn(List<CollectionView> views) {
        return views.stream()
                .flatMap(view -> view.details().proposals().stream())
                .sorted(Comparator.comparingDouble(proposal -> -proposal.savedRatio()))
                .toList();
    }
}
