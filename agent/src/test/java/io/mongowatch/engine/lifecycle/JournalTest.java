package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.detect.Facts;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.run.SourceAvailability;
import io.mongowatch.engine.view.HourlyFigures;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Clock;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.write.WriteBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The events and hourly figures that the engine hands to the history. */
class JournalTest implements Clock {
    private static final long HOUR = 3_600_000;
    private static final Namespace USERS = new Namespace("shop", "users");
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private long now = 500_000 * HOUR;
    private long wallAhead;
    private Tuning tuning = Tuning.DEFAULT;
    private final Inventory inventory = new Inventory(new MemoryBudget(128 * MIB));
    private Journal journal = fresh();

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now + wallAhead;
    }

    private Journal fresh() {
        List<Source> sources = List.of(new Source("topology", Set.of(Topology.class), true));
        return new Journal(new EngineContext(
                new EngineSettings("test", false, sources, List.of(), () -> tuning),
                inventory,
                new SourceAvailability(sources, inventory, this),
                probe -> {},
                this));
    }

    private Records see(Observation... observations) {
        for (Observation observation : observations) {
            inventory.update(observation);
            journal.observe(observation);
        }
        journal.endRound(WatchLog.Sight.AWAY);
        return journal.take();
    }

    private List<String> events(Observation... observations) {
        return see(observations).events().stream()
                .map(event -> event.kind().label() + " " + Objects.toString(event.namespace(), event.shard()) + ": "
                        + event.summary())
                .toList();
    }

    private MemberStatus member(String host, boolean primary) {
        return new MemberStatus(
                now,
                new MemberId("a", host),
                primary,
                new MemberStatus.Load(NONE, NONE, NONE),
                NONE,
                Optional.empty(),
                new MemberStatus.Memory(NONE, NONE, NONE, NONE),
                new MemberStatus.Files(NONE, NONE, NONE, NONE));
    }

    private BalancerStatus migrated(long... times) {
        return new BalancerStatus(
                now,
                true,
                true,
                0,
                LongStream.of(times)
                        .mapToObj(at -> new BalancerStatus.Migration(
                                at, Facts.ORDERS, Facts.key("{k: 1}"), "a", "b", false, 1024))
                        .toList());
    }

    private CollectionStats stats(Namespace namespace, double bytes) {
        return new CollectionStats(now, namespace, false, Map.of("a", Facts.part(bytes, 10, Facts.NO_WORK)));
    }

    private WriteBatch updates(int count) {
        return Facts.batch(now, "a", List.of(Facts.update(now, Facts.ORDERS, Facts.key("{_id: 1}"), "n", 36, count)));
    }

    private Map<List<String>, Double> growth() {
        Measurements metrics = new Measurements();
        journal.hours().export(metrics);
        return metrics.capped().getOrDefault(HourlyFigures.GROWTH, Map.of());
    }

    @Test
    void anotherPrimaryIsAnElection() {
        assertThat(events(member("a:1", true), member("a:2", false), member("a:1", true)))
                .isEmpty();
        assertThat(events(member("a:2", true))).containsExactly("election a: a:2 took over as primary from a:1.");
    }

    @Test
    void aMigrationIsRecordedOnceAlsoAcrossARestart() {
        assertThat(events(migrated(now - 60_000)))
                .containsExactly("migration shop.orders: A range of 1 KiB moved from a to b.");
        assertThat(events(migrated(now - 59_990))).isEmpty();
        journal = fresh();
        journal.restore(new Watch(100, now - 30_000), 0);
        assertThat(events(migrated(now - 59_980, now - 10_000))).hasSize(1);
    }

    @Test
    void collectionsComeAndGoButNotByTheSettingsOrTheGrants() {
        assertThat(events(Facts.catalog(Facts.ORDERS))).isEmpty();
        assertThat(events(Facts.catalog(USERS)))
                .containsExactly(
                        "collection_created shop.users: The collection was created, or renamed.",
                        "collection_dropped shop.orders: The collection was dropped, or renamed.");
        assertThat(events(new Catalog(Map.of(), false, false, Set.of(), Set.of()), Facts.catalog(USERS)))
                .isEmpty();
        tuning = new Tuning(
                List.of(),
                List.of(new NamespacePattern("shop")),
                List.of(),
                List.of(),
                AlertSettings.DEFAULT,
                Allowance.DEFAULT,
                FeedSettings.DEFAULT);
        assertThat(events(Facts.catalog())).isEmpty();
        tuning = Tuning.DEFAULT;
        assertThat(events(Facts.catalog(USERS))).isEmpty();
    }

    @Test
    void aDropIsRecordedEvenIfTheCollectionIsMadeAgainBeforeTheNextListing() {
        see(Facts.catalog(Facts.ORDERS, USERS), new CollectionGone(USERS), new CollectionGone(Facts.ORDERS));
        now += 30_000;
        assertThat(events(Facts.catalog(USERS), Facts.catalog(USERS)))
                .containsExactly(
                        "collection_dropped shop.orders: The collection was dropped, or renamed.",
                        "collection_dropped shop.users: The collection was dropped or replaced, and one "
                                + "of its name exists again.");
    }

    @Test
    void aDropIsDatedByTheFeedAndNotByTheNextListing() {
        long dropped = now;
        see(Facts.catalog(Facts.ORDERS, USERS), new CollectionGone(USERS));
        now += 30_000;
        assertThat(see(Facts.catalog(Facts.ORDERS)).events())
                .singleElement()
                .matches(event -> event.atMillis() == dropped);
    }

    @Test
    void aStepOfTheClockLeavesTheDaysGrowthAlone() {
        see(Facts.catalog(Facts.ORDERS), stats(Facts.ORDERS, 0));
        for (long ahead : List.of(36 * 24 * HOUR, 0L)) {
            now += HOUR;
            wallAhead = ahead;
            see(stats(Facts.ORDERS, ahead > 0 ? 100 : 200));
            assertThat(growth()).containsValue(2400.0);
        }
    }

    @Test
    void thousandsOfDroppedCollectionsAreCounted() {
        see(Facts.catalog(IntStream.range(0, 3000)
                .mapToObj(i -> new Namespace("shop", "t" + i))
                .toArray(Namespace[]::new)));
        assertThat(events(Facts.catalog()))
                .hasSize(201)
                .endsWith("collection_dropped : 2,800 more collections were dropped.");
    }

    @Test
    void anIndexChangesBetweenTwoReadings() {
        see(new IndexNames(now - 5000, USERS, List.of("_id_", "name_1")));
        assertThat(see(new IndexNames(now, USERS, List.of("_id_", "mail_1"))).events())
                .extracting(ClusterEvent::summary, ClusterEvent::atMillis, ClusterEvent::untilMillis)
                .containsExactly(
                        tuple("The index mail_1 was created.", now - 5000, OptionalLong.of(now)),
                        tuple("The index name_1 was dropped.", now - 5000, OptionalLong.of(now)));
        assertThat(events(new CollectionGone(USERS), new IndexNames(now, USERS, List.of("_id_"))))
                .isEmpty();
    }

    @Test
    void anHourIsHandedOverWhenItChangesAndEachWriteOnlyOnce() {
        List<CollectionHour> saved = see(stats(Facts.ORDERS, 500), updates(3)).hours();
        assertThat(saved).containsExactly(new CollectionHour(now, Facts.ORDERS, now, 500, 10, 3, 600));
        assertThat(see(stats(Facts.ORDERS, 500)).hours()).isEmpty();
        journal = fresh();
        journal.hours().restore(saved);
        assertThat(see(updates(2)).hours()).extracting(CollectionHour::writes).containsExactly(2.0);
        journal.observe(updates(1));
        now += HOUR;
        assertThat(see(updates(4)).hours())
                .extracting(CollectionHour::hourMillis, CollectionHour::writes)
                .containsExactly(tuple(now - HOUR, 1.0), tuple(now, 4.0));
    }

    @Test
    void noWriteOfAnHourIsLostWhileNothingCanBeSaved() {
        Records unsaved = see(stats(Facts.ORDERS, 500));
        for (int save = 0; save < 6000; save++) {
            unsaved = unsaved.and(see(updates(1)));
        }
        assertThat(unsaved.hours().stream().mapToDouble(CollectionHour::writes).sum())
                .isEqualTo(6000);
    }

    @Test
    void growthIsThatOfTheLastDay() {
        see(Facts.catalog(Facts.ORDERS), stats(Facts.ORDERS, 0));
        assertThat(growth()).isEmpty();
        List<CollectionHour> saved = new ArrayList<>();
        for (int hour = 1; hour <= 48; hour++) {
            now += HOUR;
            saved.addAll(see(stats(Facts.ORDERS, hour <= 24 ? 100 * hour : 2400 + 10 * (hour - 24)))
                    .hours());
            if (hour == 2) {
                assertThat(growth()).containsExactly(Map.entry(List.of("shop", "orders"), 2400.0));
            }
        }
        journal = fresh();
        journal.hours().restore(saved);
        assertThat(growth()).containsExactly(Map.entry(List.of("shop", "orders"), 240.0));
    }

    @Test
    void ofTooManyCollectionsTheLargestAreKept() {
        IntStream.range(0, 1200).forEach(i -> see(stats(new Namespace("shop", "t" + i), i)));
        now += HOUR;
        assertThat(see(stats(new Namespace("shop", "t5"), 5), stats(new Namespace("shop", "t1199"), 2000))
                        .hours())
                .extracting(CollectionHour::sizeBytes)
                .containsExactly(2000.0);
    }
}
