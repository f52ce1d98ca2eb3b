package io.mongowatch.detect;

import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Applies a rule to every subject of one sort. If their list is missing or incomplete, that is a verdict too. */
public final class Each {
    private Each() {}

    /** The cluster as a whole, by its newest fact of a kind. */
    public static <T extends Fact> void cluster(Assessment assessment, Class<T> kind, Function<T, Verdict> rule) {
        assessment.judge(Subject.CLUSTER, assessment.read(kind).judge(rule));
    }

    /** Every shard, and the config servers, each by its newest fact of a kind. */
    public static <T extends Fact> void shard(Assessment assessment, Class<T> kind, Function<T, Verdict> rule) {
        shard(assessment, shard -> assessment.read(kind, shard).judge(rule));
    }

    /** Every shard, and the config servers. */
    public static void shard(Assessment assessment, Function<ShardId, Verdict> rule) {
        assessment.inventory().replicaSets().forEach(shard -> assessment.judge(shard, rule.apply(shard)));
    }

    /** Every data-bearing member of every shard. The spec must declare {@link Roster}. */
    public static void member(Assessment assessment, Function<MemberId, Verdict> rule) {
        shard(assessment, Roster.class, roster -> {
            roster.members().forEach(member -> assessment.judge(member, rule.apply(member)));
            return whetherComplete(roster);
        });
    }

    /** The same, each by its newest fact of a kind. */
    public static <T extends Fact> void member(Assessment assessment, Class<T> kind, Function<T, Verdict> rule) {
        member(assessment, member -> assessment.read(kind, member).judge(rule));
    }

    public static Verdict whetherComplete(Roster roster) {
        return roster.complete() ? Verdict.CLEAR : Verdict.partial("its hidden members, if it has any, are not known");
    }

    /** Every watched collection. The spec must declare {@link Catalog}. */
    public static void collection(Assessment assessment, Function<Namespace, Verdict> rule) {
        cluster(assessment, Catalog.class, catalog -> {
            collection(assessment, catalog.collections().keySet(), rule);
            return catalog.cut()
                    ? Verdict.partial("some collections are past the limit on those polled")
                    : Verdict.CLEAR;
        });
    }

    /** The same, for a rule that applies to some. The others are clear. The spec must declare the statistics too. */
    public static void collectionIf(
            Assessment assessment, Predicate<CollectionStats> applies, Function<CollectionStats, Verdict> rule) {
        collection(
                assessment,
                namespace -> assessment.read(CollectionStats.class, namespace).judgeIf(applies, rule));
    }

    /** These collections, and those with an open finding. It is for a rule to which all the others are clear. */
    public static void collection(Assessment assessment, Set<Namespace> chosen, Function<Namespace, Verdict> rule) {
        chosenOrOpen(assessment, Namespace.class, chosen, rule);
    }

    /** Every sharded collection; one that is no longer sharded is clear. The spec must declare {@link ShardingMap}. */
    public static void shardedCollection(Assessment assessment, Function<ShardedCollection, Verdict> rule) {
        cluster(assessment, ShardingMap.class, map -> {
            collection(assessment, map.collections().keySet(), namespace -> {
                ShardedCollection collection = map.collections().get(namespace);
                return collection == null ? Verdict.CLEAR : rule.apply(collection);
            });
            return Verdict.CLEAR;
        });
    }

    /** These documents, and those with an open finding. */
    public static void document(Assessment assessment, Set<DocumentId> chosen, Function<DocumentId, Verdict> rule) {
        chosenOrOpen(assessment, DocumentId.class, chosen, rule);
    }

    private static <S extends Subject> void chosenOrOpen(
            Assessment assessment, Class<S> type, Set<S> chosen, Function<S, Verdict> rule) {
        Stream<S> open = assessment.findings().all().stream()
                .map(OpenFinding::subject)
                .filter(subject -> type.isInstance(subject) && !chosen.contains(subject))
                .map(type::cast)
                .distinct();
        Stream.concat(chosen.stream(), open)
                .filter(subject -> assessment.covers(subject.namespace()))
                .forEach(subject -> assessment.judge(subject, rule.apply(subject)));
    }
}
