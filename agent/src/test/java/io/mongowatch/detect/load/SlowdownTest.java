package io.mongowatch.detect.load;

import static io.mongowatch.detect.load.SimulatedMember.INDEXED;
import static io.mongowatch.detect.load.SimulatedMember.find;
import static io.mongowatch.detect.load.SimulatedMember.write;
import static io.mongowatch.model.operation.Plan.COLLECTION_SCAN;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SlowdownTest extends DetectorTable {
    private static final Activity SEARCH = find("items", "sku", "search");
    private static final Activity PRICING = find("prices", "region", "pricing");
    private static final Activity CHECKOUT = write(Activity.Kind.UPDATE, "carts", "checkout");
    private static final Activity REPORT = find("notes", "text", "reports");
    private static final Activity BACKFILL = write(Activity.Kind.UPDATE, "notes", "backfill");

    private final SimulatedMember primary = new SimulatedMember(rig, SimulatedMember.PRIMARY);
    private final SimulatedMember secondary = new SimulatedMember(rig, SimulatedMember.SECONDARY);

    SlowdownTest() {
        super(Slowdown::new, new Timing(60, 15, 45, 15, 50));
    }

    /** The usual work, of which a test changes one part. */
    private static final class Shop {
        double queuedMillis;
        double slowedBy = 1;
        double commitMillis = 4;
        double syncMillis = 1;
        Wait cartsWait = Wait.LOCK;
        double cartsWaitMillis;
        double ownCores = 0.5;
        double otherCores = 0.2;
        boolean searches = true;
        boolean prices = true;

        void playOn(SimulatedMember member) {
            if (searches) {
                member.runs(SEARCH, INDEXED, 20, 0.3 * slowedBy, Wait.TICKETS, queuedMillis);
            }
            if (prices) {
                member.runs(PRICING, INDEXED, 40, 8 * slowedBy, Wait.TICKETS, queuedMillis);
            }
            member.runs(CHECKOUT, INDEXED, 20, 0.5, Wait.WRITE_CONCERN, commitMillis)
                    .runs(write(Activity.Kind.UPDATE, "stock", "depot"), INDEXED, 20, 0.5, cartsWait, cartsWaitMillis)
                    .counts(Traffic.SYNCS, 10, syncMillis)
                    .has(Vital.DOCUMENTS_EXAMINED, 5000)
                    .has(Vital.DOCUMENTS_CHANGED, 40)
                    .has(Vital.PAGE_READS, 50)
                    .has(Vital.PAGE_READ_TIME, 0.005)
                    .cpu(ownCores, otherCores);
        }

        void fillTheCpu() {
            queuedMillis = 400;
            slowedBy = 2;
            ownCores = 3.8;
        }
    }

    private interface Change {
        void make(Shop shop, SimulatedMember member);
    }

    private static final Change NONE = (shop, member) -> {};
    private static final Change NEW_SCAN = (shop, member) -> {
        shop.fillTheCpu();
        member.runs(REPORT, COLLECTION_SCAN, 10, 700, Wait.TICKETS, 400).has(Vital.DOCUMENTS_EXAMINED, 1e6);
    };

    private void second(Change change) {
        Shop shop = new Shop();
        change.make(shop, primary);
        shop.playOn(primary);
        primary.emit();
        secondary.cpu(0.1, 0).emit();
    }

    private void run(int seconds, Change change) {
        rig.run(seconds, () -> second(change));
    }

    @Override
    protected void play(boolean faulty) {
        second(faulty ? NEW_SCAN : NONE);
    }

    private String told(String prefix) {
        return Stream.of("bottleneck", "cause", "app_name")
                .map(name -> rig.evidence().getOrDefault(prefix + name, "-"))
                .collect(joining(" "));
    }

    private static Arguments fault(String told, Change change) {
        return arguments(told, change);
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                fault("cpu new_query reports", NEW_SCAN),
                fault("cpu new_query crm", (shop, member) -> {
                    shop.fillTheCpu();
                    member.runs(find("items", "note", "crm"), COLLECTION_SCAN, 10, 700, Wait.TICKETS, 400);
                }),
                fault("cpu bulk_write -", (shop, member) -> {
                    shop.fillTheCpu();
                    Activity copy = new Activity(REPORT.namespace(), "resharding", "", Activity.Kind.COPY);
                    member.see(copy, Wait.RUNNING, COLLECTION_SCAN, 6, 0.5);
                }),
                fault("cpu bulk_write -", (shop, member) -> {
                    shop.prices = false;
                    shop.ownCores = 3.8;
                    member.runs(PRICING, INDEXED, 40, 80)
                            .has(Vital.DOCUMENTS_EXAMINED, 1e6)
                            .has(Vital.DOCUMENTS_EXPIRED, 8000);
                }),
                fault("cpu more_traffic pricing", (shop, member) -> {
                    shop.fillTheCpu();
                    member.runs(PRICING, INDEXED, 360, 16, Wait.TICKETS, 400);
                }),
                fault("cpu plan_change pricing", (shop, member) -> {
                    shop.prices = false;
                    shop.ownCores = 2.5;
                    member.runs(PRICING, Plan.along(List.of(new Index.Field("state", "1"))), 40, 55)
                            .has(Vital.DOCUMENTS_EXAMINED, 1e6);
                }),
                fault("cpu plan_change search", (shop, member) -> {
                    shop.searches = false;
                    shop.ownCores = 1.5;
                    member.runs(SEARCH, INDEXED, 20, 50).has(Vital.KEYS_EXAMINED, 1e6);
                }),
                fault("cpu plan_change pricing", (shop, member) -> {
                    shop.prices = false;
                    shop.ownCores = 2.5;
                    member.runs(PRICING, INDEXED, 40, 55).has(Vital.PLANNING_TIME, 1.8);
                }),
                fault("cpu bulk_write -", (shop, member) -> {
                    shop.slowedBy = 6;
                    shop.ownCores = 3.6;
                    member.has(Vital.DOCUMENTS_EXPIRED, 3000);
                }),
                fault("write_concern bulk_write -", (shop, member) -> {
                    shop.commitMillis = 800;
                    member.has(Vital.DOCUMENTS_EXPIRED, 30_000);
                }),
                fault("cpu other_process -", (shop, member) -> {
                    shop.slowedBy = 5;
                    shop.otherCores = 3.5;
                }),
                fault("cpu index_build dba", (shop, member) -> {
                    shop.fillTheCpu();
                    Activity build =
                            new Activity(REPORT.namespace(), "createIndexes", "dba", Activity.Kind.INDEX_BUILD);
                    member.see(build, Wait.RUNNING, Plan.UNKNOWN, 3, 100);
                }),
                fault("tickets new_query reports", (shop, member) -> {
                    shop.queuedMillis = 900;
                    member.runs(REPORT, INDEXED, 8, 1000, Wait.TICKETS, 900);
                }),
                fault("cache bulk_write backfill", (shop, member) -> {
                    shop.slowedBy = 6;
                    member.runs(BACKFILL, INDEXED, 900, 9)
                            .has(Vital.DOCUMENTS_CHANGED, 900)
                            .has(Vital.EVICTION_TIME, 6);
                }),
                fault("cache unexplained -", (shop, member) -> {
                    shop.slowedBy = 6;
                    member.has(Vital.PAGE_READS, 4000).has(Vital.PAGE_READ_TIME, 1.2);
                }),
                fault("disk slow_storage -", (shop, member) -> {
                    shop.slowedBy = 6;
                    member.has(Vital.PAGE_READ_TIME, 1.5);
                }),
                fault("disk slow_storage -", (shop, member) -> {
                    shop.syncMillis = 150;
                    shop.commitMillis = 400;
                }),
                fault("disk bulk_write -", (shop, member) -> {
                    shop.slowedBy = 6;
                    Activity copy = new Activity(REPORT.namespace(), "initial sync", "", Activity.Kind.COPY);
                    member.see(copy, Wait.RUNNING, COLLECTION_SCAN, 1, 0.5)
                            .has(Vital.PAGE_READ_TIME, 1.5)
                            .has(Vital.CACHE_BYTES_READ, 5e6);
                }),
                fault("lock blocker dba", (shop, member) -> {
                    shop.cartsWaitMillis = 300;
                    member.holds(write(Activity.Kind.OTHER, "stock", "dba"), LoadSample.Hold.EXCLUSIVE_LOCK);
                }),
                fault("lock unexplained -", (shop, member) -> shop.cartsWaitMillis = 300),
                fault("write_conflict blocker billing", (shop, member) -> {
                    shop.cartsWait = Wait.WRITE_CONFLICT;
                    shop.cartsWaitMillis = 100;
                    member.holds(write(Activity.Kind.OTHER, "", "billing"), LoadSample.Hold.TRANSACTION);
                }),
                fault("write_concern lagging_member -", (shop, member) -> shop.commitMillis = 3700),
                fault("write_concern bulk_write backfill", (shop, member) -> {
                    shop.commitMillis = 800;
                    member.runs(BACKFILL, COLLECTION_SCAN, 0.2, 5000).has(Vital.DOCUMENTS_CHANGED, 30_000);
                }),
                fault("flow_control lagging_member -", (shop, member) -> {
                    shop.commitMillis = 9000;
                    shop.cartsWait = Wait.FLOW_CONTROL;
                    shop.cartsWaitMillis = 200;
                }),
                fault("- unexplained -", (shop, member) -> shop.slowedBy = 6));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void itSaysWhereTheTimeGoesWhyAndWho(String expected, Change change) {
        healthy(120);
        run(45, change);
        assertThat(told("")).isEqualTo(expected);
        assertThat(told("second_")).isEqualTo("- - -");
    }

    static Stream<Change> lookAlikes() {
        return Stream.of(
                (shop, member) -> member.runs(PRICING, INDEXED, 40, 8).runs(SEARCH, INDEXED, 20, 0.3),
                (shop, member) -> member.runs(find("items", "sold", "reports"), COLLECTION_SCAN, 0.2, 5000),
                (shop, member) -> member.runs(find("items", "tag", "feed"), INDEXED, 100, 20),
                (shop, member) -> member.runs(CHECKOUT, INDEXED, 0.2, 3000).has(Vital.DOCUMENTS_CHANGED, 30_000),
                (shop, member) -> {
                    shop.ownCores = 3.8;
                    member.runs(find("items", "sold", "reports"), COLLECTION_SCAN, 1, 3300);
                },
                // One client waits for a member that is down, while all other writes go through.
                (shop, member) -> member.see(BACKFILL, Wait.WRITE_CONCERN, Plan.UNKNOWN, 1, 200),
                // A rare, slow newcomer that no sample catches.
                (shop, member) -> member.counts(new Traffic(SEARCH.namespace(), Traffic.Kind.FIND), 0.5, 400));
    }

    @ParameterizedTest
    @MethodSource("lookAlikes")
    void whatIsBusyOrOnlySlowItselfIsNoSlowdown(Change change) {
        healthy(120);
        run(300, change);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void itsSentenceNamesTheHarmTheCulpritAndTheVictims() {
        assertThat(fire().summary())
                .isEqualTo("Reads of shop.prices on db1:1 take 416 ms, 52 times as long as usual. The time goes to the"
                        + " CPU: find {text: ?} on shop.notes from reports is new, and takes 91% of the running time."
                        + " Held up: pricing, search.");
        assertThat(rig.evidence().get("ruled_out"))
                .contains("disk", "cache", "lock")
                .doesNotContain("cpu");
    }

    @Test
    void aDroppedIndexIsNamedThoughTheQueryWasTooQuickToHaveBeenCaught() {
        rig.emit(new IndexNames(rig.millis(), SEARCH.namespace(), List.of("_id_", "sku_1")));
        healthy(120);
        rig.emit(new IndexNames(rig.millis(), SEARCH.namespace(), List.of("_id_")));
        run(45, (shop, member) -> {
            shop.searches = false;
            shop.ownCores = 1.5;
            member.runs(SEARCH, COLLECTION_SCAN, 20, 50).has(Vital.DOCUMENTS_EXAMINED, 1e6);
        });
        assertThat(told("")).isEqualTo("cpu index_dropped search");
    }

    @ParameterizedTest
    @CsvSource({"aggregate, shop, index_dropped", "aggregate, crm, plan_change", "count, shop, plan_change"})
    void onlyAPipelineCanLoseTheIndexOfAnotherCollection(String verb, String database, String cause) {
        Namespace joined = new Namespace(database, "customers");
        Activity join = new Activity(REPORT.namespace(), verb + " {day: ?}", "billing", Activity.Kind.COMMAND);
        rig.emit(new IndexNames(rig.millis(), joined, List.of("_id_", "number_1")));
        run(120, (shop, member) -> member.runs(join, INDEXED, 20, 2));
        rig.emit(new IndexNames(rig.millis(), joined, List.of("_id_")));
        run(45, (shop, member) -> {
            shop.ownCores = 2.5;
            member.runs(join, INDEXED, 20, 100).has(Vital.DOCUMENTS_EXAMINED, 1e6);
        });
        assertThat(told("")).isEqualTo("cpu " + cause + " billing");
    }

    @Test
    void whileAFaultFadesNoVictimIsBlamed() {
        fire();
        faulty(2);
        while (!rig.findings().isEmpty()) {
            assertThat(told("")).isEqualTo("cpu new_query reports");
            healthy(1);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "45, api api api, 3.8, 0, cpu more_traffic api, - - -",
        "45, api web cron, 3.8, 0, cpu more_traffic -, - - -",
        "45, api api api, 0.5, 0, cpu more_traffic api, cpu other_process -",
        "45, api api api, 0.5, 2000, cpu other_process -, - - -",
        "12, api api api, 0.5, 0, cpu other_process -, - - -"
    })
    void aStormOfLoginsIsNamedButNotVictimsThatConnectAgain(
            int seconds, String owners, double ownCores, double queuedMillis, String first, String second) {
        healthy(120);
        for (int i = 0; i < 45; i++) {
            int turn = i;
            run(1, (shop, member) -> {
                shop.slowedBy = 5;
                shop.queuedMillis = queuedMillis;
                shop.ownCores = ownCores;
                shop.otherCores = 4 - ownCores;
                member.has(Vital.CONNECTIONS_MADE, turn < seconds ? 300 : 0);
                if (turn < seconds && turn % 5 == 0) {
                    member.holds(Activity.logins(owners.split(" ")[turn / 5 % 3]), LoadSample.Hold.NEWEST_CONNECTION);
                }
            });
        }
        assertThat(List.of(told(""), told("second_"))).containsExactly(first, second);
    }

    @Test
    void ofTwoFaultsTheGreaterComesFirst() {
        healthy(120);
        run(45, (shop, member) -> {
            NEW_SCAN.make(shop, member);
            shop.commitMillis = 3000;
        });
        assertThat(List.of(told(""), told("second_")))
                .containsExactly("write_concern lagging_member -", "cpu new_query reports");
    }

    @ParameterizedTest
    @CsvSource({"0.9, cpu new_query reports, cpu other_process -", "0.55, cpu other_process -, - - -"})
    void anotherProcessHidesNoCulpritThatGivesTheServerMoreToCompute(double ownCores, String first, String second) {
        healthy(120);
        run(45, (shop, member) -> {
            shop.slowedBy = 5;
            shop.ownCores = ownCores;
            shop.otherCores = 4 - ownCores;
            member.runs(REPORT, INDEXED, 10, 300);
        });
        assertThat(List.of(told(""), told("second_"))).containsExactly(first, second);
    }

    @ParameterizedTest
    @CsvSource({
        "db1:2, 3.2, cpu new_query reports",
        "db3:1, 3.2, cpu other_process -",
        "db1:2, 0.6, cpu other_process -"
    })
    void aMemberThatTakesItsNeighboursCpuGivesTheCulpritForAsLongAsThatLasts(
            String host, double cores, String expected) {
        SimulatedMember other = new SimulatedMember(rig, new MemberId("a", host));
        primary.roster = Facts.roster(primary.id, secondary.id, other.id);
        rig.run(120, () -> {
            second(NONE);
            other.cpu(0.1, 0.6).emit();
        });
        Runnable reports = () -> {
            second((shop, member) -> {
                shop.slowedBy = 5;
                shop.otherCores = 3.5;
            });
            other.runs(REPORT, COLLECTION_SCAN, 10, 100 * cores)
                    .cpu(cores, 4 - cores)
                    .emit();
        };
        for (int seconds : List.of(45, 1800)) {
            rig.run(seconds, reports);
            assertThat(told("")).isEqualTo(expected);
        }
        assertThat(rig.finding().summary().contains("the CPU, which it shares with db1:2: find"))
                .isEqualTo(expected.endsWith("reports"));
    }

    @Test
    void writersThatNeverFinishAreFoundByTheirAge() {
        Activity depot = write(Activity.Kind.INSERT, "moves", "depot");
        run(120, (shop, member) -> member.runs(depot, Plan.UNKNOWN, 10, 0.5));
        int onset = rig.second();
        run(
                45,
                (shop, member) -> member.see(depot, Wait.LOCK, Plan.UNKNOWN, 5, 2.0 * (rig.second() - onset))
                        .holds(write(Activity.Kind.OTHER, "moves", "dba"), LoadSample.Hold.EXCLUSIVE_LOCK));
        assertThat(told("")).isEqualTo("lock blocker dba");
    }

    @Test
    void withoutTopAndTheHostsFiguresItReasonsFromTheRestAndSaysSo() {
        primary.withholds = true;
        fire();
        assertThat(told("")).endsWith("new_query reports");
        assertThat(rig.evidence().get("note")).contains("getDiagnosticData", "top");
    }

    @Test
    void itPagesOnlyOnceSevereHarmHasLasted() {
        assertThat(fire().severity()).isEqualTo(Severity.WARNING);
        faulty(80);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @Test
    void mildHarmNeverPagesAndNeverBecomesUsual() {
        healthy(120);
        rig.stride(60);
        run(5 * 86_400, (shop, member) -> shop.commitMillis = 60);
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void oneThatBeganBeforeTheAgentIsFoundFromTheServersSumsAndWakesNobody() {
        primary.uptimeSeconds = 1000;
        primary.lifetime.put(
                new Traffic(PRICING.namespace(), Traffic.Kind.FIND), new io.mongowatch.model.load.Timing(40_000, 320));
        faulty(300);
        assertThat(told("")).isEqualTo("cpu new_query reports");
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        assertThat(rig.evidence().get("note")).contains("did not see this begin");
    }

    @Test
    void afterARestartOfTheAgentItKeepsItsCulpritAndCanStillPage() {
        Change moreTraffic = (shop, member) -> {
            shop.fillTheCpu();
            member.runs(PRICING, INDEXED, 360, 16, Wait.TICKETS, 400);
        };
        healthy(120);
        run(45, moreTraffic);
        rig.restart();
        run(150, moreTraffic);
        assertThat(told("")).isEqualTo("cpu more_traffic pricing");
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @Test
    void withMoreMembersThanFitThePrimaryIsStillJudged() {
        List<SimulatedMember> others = IntStream.range(0, 200)
                .mapToObj(i -> new SimulatedMember(rig, new MemberId("a", "other" + i + ":1")))
                .toList();
        MemberId[] all = Stream.concat(others.stream(), Stream.of(primary, secondary))
                .map(member -> member.id)
                .toArray(MemberId[]::new);
        primary.roster = Facts.roster(all);
        Stream.of(NONE, NEW_SCAN)
                .forEach(change -> rig.run(70, () -> {
                    others.forEach(SimulatedMember::emit);
                    second(change);
                }));
        assertThat(told("")).isEqualTo("cpu new_query reports");
    }

    @Test
    void aColdCacheAfterARestartIsNoSlowdown() {
        healthy(120);
        primary.restart();
        run(200, (shop, member) -> {
            shop.slowedBy = 6;
            member.has(Vital.PAGE_READS, 4000).has(Vital.PAGE_READ_TIME, 1.2);
        });
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aPeakThatComesEachDayIsUsualFromTheFourthAndACreepIsNot() {
        rig.stride(60);
        Change dailyPeak = (shop, member) -> shop.slowedBy = rig.millis() / 3_600_000 % 24 == 12 ? 4 : 1;
        run(3 * 86_400, dailyPeak);
        int learning = rig.ended().size();
        run(86_400, dailyPeak);
        assertThat(rig.ended()).hasSize(learning).isNotEmpty();
        int onset = rig.second();
        run(3 * 3600, (shop, member) -> shop.slowedBy = 1 + (rig.second() - onset) / 3600.0);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void workThatCrowdsTheCpuIsNamedBesideAnotherFaultAndRaisesNothingAlone() {
        Change crowding = (shop, member) -> {
            shop.ownCores = 3.8;
            member.runs(REPORT, COLLECTION_SCAN, 100, 120).has(Vital.DOCUMENTS_EXAMINED, 1e6);
        };
        run(90, NONE);
        run(45, (shop, member) -> {
            crowding.make(shop, member);
            shop.commitMillis = 400;
        });
        assertThat(told("") + "; " + told("second_"))
                .isEqualTo("write_concern lagging_member -; cpu new_query reports");
        run(120, crowding);
        assertThat(rig.findings()).isEmpty();
    }
}
