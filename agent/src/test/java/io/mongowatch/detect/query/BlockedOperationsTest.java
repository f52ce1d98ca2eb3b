package io.mongowatch.detect.query;

import static io.mongowatch.detect.Facts.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Severity;
import io.mongowatch.model.operation.Waits;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockedOperationsTest extends DetectorTable {
    private int blockedSeconds;

    BlockedOperationsTest() {
        super(BlockedOperations::new, new Timing(10, 14, 22, 10, 30));
    }

    private static Waits.Holder transaction(String id, String app, double seconds) {
        return new Waits.Holder(
                Waits.Kind.IDLE_TRANSACTION, "a:1", "", app, "", new Waits.Session(id, "dWlk", 7), seconds);
    }

    private static Waits.Holder lock(Waits.Kind kind, String database) {
        return new Waits.Holder(kind, "a:1", database, "ops", "a:77", null, 0);
    }

    @Override
    protected void play(boolean faulty) {
        blockedSeconds = faulty ? blockedSeconds + 1 : 0;
        if (faulty) {
            see(new Waits.Queue(ORDERS, 10, 1, blockedSeconds), transaction("s1", "billing", blockedSeconds + 5));
        } else {
            rig.emit(Facts.sharded("a"), new Waits(rig.millis(), Map.of()));
        }
    }

    private void see(Waits.Queue queue, Waits.Holder... holders) {
        rig.emit(
                Facts.sharded("a"),
                new Waits(rig.millis(), Map.of("a", new Waits.OnShard(List.of(queue), List.of(holders)))));
    }

    @Test
    void itNamesTheHeadOfTheChainAndHowToEndIt() {
        Diagnosis finding = fire();
        assertThat(finding.severity()).isEqualTo(Severity.CRITICAL);
        assertThat(finding.summary())
                .isEqualTo("10 operations on shop.orders have waited for 22 s behind an index build or other "
                        + "change, which waits for an idle transaction from billing that has been open "
                        + "for 27 s.");
        assertThat(finding.remedy())
                .contains("rolled back", "txnNumber\": 7")
                .contains("{lsid: {id: UUID(\"s1\"), uid: BinData(0, \"dWlk\")}}]})");
        assertThat(rig.evidence())
                .containsEntry("cause", "idle_transaction")
                .containsEntry("app_name", "billing")
                .containsEntry("session", "s1");
        assertThat(rig.metric("waiting_operations", "a")).hasValue(10);
    }

    @Test
    void clientsThatGiveUpAndTryAgainAreBlockedAllTheSame() {
        rig.run(17, () -> see(new Waits.Queue(ORDERS, 3, 0, 2), transaction("s1", "billing", 50)));
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @Test
    void shortWaitsBehindChangingTransactionsDoNotAddUp() {
        rig.run(120, () -> see(new Waits.Queue(ORDERS, 3, 0, 2), transaction("s" + rig.second() / 5, "billing", 4)));
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aLongOperationCaughtWaitingOnceIsNotBlocked() {
        rig.run(1, () -> see(new Waits.Queue(ORDERS, 1, 0, 90)));
        rig.run(4, () -> {});
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void anIndexBuildThatWaitsAloneIsAWarning() {
        rig.run(3, () -> see(new Waits.Queue(ORDERS, 0, 1, 20), transaction("s1", "billing", 50)));
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
    }

    @Test
    void aYoungerTransactionOrALockOnAnotherDatabaseIsNotBlamed() {
        rig.run(
                3,
                () -> see(
                        new Waits.Queue(ORDERS, 2, 0, 20),
                        transaction("s1", "billing", 5),
                        lock(Waits.Kind.EXCLUSIVE_LOCK, "other")));
        assertThat(rig.evidence()).containsEntry("cause", "unknown").doesNotContainKey("app_name");
    }

    @Test
    void ofSeveralTransactionsTheOldestIsOnlyProbable() {
        rig.run(
                3,
                () -> see(
                        new Waits.Queue(ORDERS, 2, 0, 20),
                        transaction("s1", "billing", 50),
                        transaction("s2", "mail", 30)));
        assertThat(rig.finding().summary()).contains("probably for an idle transaction from billing");
        assertThat(rig.evidence()).containsEntry("possible_holders", "2");
        assertThat(rig.finding().remedy())
                .contains("Ending the wrong one", "This ends none")
                .doesNotContain("s1");
    }

    @ParameterizedTest
    @CsvSource({
        "EXCLUSIVE_LOCK, shop, 'db.killOp(\"a:77\")'",
        "FSYNC_LOCK, '', db.fsyncUnlock()",
        "MIGRATION, '', '{balancerStop: 1})'"
    })
    void aLockComesBeforeATransaction(Waits.Kind kind, String database, String command) {
        rig.run(
                3,
                () -> see(new Waits.Queue(ORDERS, 2, 0, 20), transaction("s1", "billing", 50), lock(kind, database)));
        assertThat(rig.finding().remedy()).contains(command);
    }

    @Test
    void theHolderStaysNamedWhileItsQueueDrains() {
        fire();
        rig.run(5, () -> see(new Waits.Queue(ORDERS, 2, 0, 25)));
        healthy(30);
        assertThat(rig.ended())
                .singleElement()
                .extracting(ended -> ended.diagnosis().culprit())
                .isEqualTo("billing");
    }

    @ParameterizedTest
    @CsvSource({"orders, false, true", "orders, true, false", "carts, false, false"})
    void onlyAClientsLockOnTheSameCollectionIsOfferedForKilling(String collection, boolean internal, boolean killed) {
        Waits.Holder holder =
                new Waits.Holder(Waits.Kind.EXCLUSIVE_LOCK, "a:1", "shop", "", "a:77", null, 30, collection, internal);
        rig.run(3, () -> see(new Waits.Queue(ORDERS, 2, 0, 20), holder));
        assertThat(rig.finding().remedy().contains("killOp")).isEqualTo(killed);
    }

    @Test
    void aPreparedTransactionIsNeverOfferedForKilling() {
        Waits.Holder prepared = new Waits.Holder(
                Waits.Kind.PREPARED_TRANSACTION, "a:1", "", "pay", "", new Waits.Session("s2", "dWlk", 1), 30);
        rig.run(3, () -> see(new Waits.Queue(ORDERS, 2, 0, 20), transaction("s1", "billing", 50), prepared));
        assertThat(rig.finding().summary()).contains("for a prepared transaction from pay");
        assertThat(rig.finding().remedy()).startsWith("Do not kill it").doesNotContain("killAll");
    }
}
