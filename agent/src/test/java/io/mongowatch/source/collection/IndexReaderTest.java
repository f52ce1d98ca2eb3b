package io.mongowatch.source.collection;

import static io.mongowatch.detect.Facts.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.member.Roster;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.operation.Hints;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexReaderTest {
    private final FakeCluster cluster = new FakeCluster();
    private final IndexReader reader = new IndexReader(cluster.engine, cluster.servers, cluster.reads, new Hints());

    private static String row(String shard, String host, String name, String spec, int uses, int countedSeconds) {
        return "{shard: '%s', host: '%s', uses: %d, countedMillis: %d, spec: {name: '%s', %s}}"
                .formatted(shard, host, uses, countedSeconds * 1000, name, spec);
    }

    private void members(String shard, String... hosts) {
        cluster.shard(shard, hosts);
        cluster.known(new Roster(
                new ShardId(shard),
                Stream.of(hosts).map(host -> new MemberId(shard, host)).collect(Collectors.toSet()),
                true));
    }

    private void threeMembers() {
        cluster.replicaSet("rs", "p:1");
        members("rs", "p:1", "s:1", "hidden:1");
        String primary = row("", "p:1", "a_1", "key: {a: 1.0}", 0, 900);
        cluster.router.on("$indexStats").rows(primary);
        cluster.member("p:1").on("$indexStats").rows(primary);
        cluster.member("s:1").on("$indexStats").rows(row("", "s:1", "a_1", "key: {a: 1}", 0, 26));
        cluster.member("hidden:1").on("$indexStats").rows(row("", "hidden:1", "a_1", "key: {a: 1}", 844, 900));
    }

    private IndexUse read() {
        return cluster.finish(reader.read(ORDERS)).result();
    }

    @Test
    void theUsesAreThoseOfEveryMemberAndTheAgeThatOfTheYoungestCount() {
        threeMembers();
        IndexUse use = read();
        assertThat(use.uncounted()).isEmpty();
        assertThat(use.indexes())
                .containsExactly(
                        new Index("a_1", List.of(new Index.Field("a", "1")), Set.of(), Collation.SIMPLE, "", 844, 26));
        assertThat(cluster.member("p:1").received("$indexStats")).isEmpty();
    }

    @Test
    void aMemberThatDoesNotAnswerIsSaidToBeMissingAndLeftAlone() {
        threeMembers();
        cluster.member("hidden:1").on("$indexStats").fail(13);
        read();
        assertThat(read().uncounted()).startsWith("only 2 of the 3 members of rs answered");
        assertThat(cluster.member("hidden:1").received("$indexStats")).hasSize(1);
    }

    @Test
    void withoutTheConfigurationAHiddenMemberCannotBeRuledOut() {
        threeMembers();
        cluster.known(new Roster(new ShardId("rs"), Set.of(), false));
        assertThat(read().uncounted()).contains("hidden members");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "a_1 | key: {a: 1}, background: true | \"\"",
                "a_1 | key: {a: 1}, collation: {locale: 'simple'} | \"\"",
                "other | key: {a: 1} | it is missing on b",
                "a_1 | key: {a: -1} | its key or options on b differ from those on a",
                "a_1 | key: {a: 1}, hidden: true | its key or options on b differ from those on a",
                "a_1 | key: {a: 1}, collation: {locale: 'fr'} | its key or options on b differ from those on a"
            })
    void shardsThatDifferAreNamed(String name, String spec, String differences) {
        cluster.sharded("a", "b");
        cluster.router
                .on("$indexStats")
                .rows(row("a", "a:1", "a_1", "key: {a: 1}", 0, 9), row("b", "b:1", name, spec, 0, 9));
        assertThat(read().indexes().get(0).differences()).isEqualTo(differences);
    }

    @ParameterizedTest
    @CsvSource({
        "prepareUnique: true, UNIQUE",
        "unique: 1.0, UNIQUE",
        "expireAfterSeconds: 0, TTL",
        "sparse: true, SPARSE",
        "partialFilterExpression: 7731, PARTIAL"
    })
    void anOptionIsATrait(String option, Index.Trait trait) {
        cluster.sharded("a");
        cluster.router.on("$indexStats").rows(row("a", "a:1", "a_1", "key: {a: 1}, " + option, 0, 9));
        assertThat(read().indexes().get(0).traits()).containsExactly(trait);
    }
}
