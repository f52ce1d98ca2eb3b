package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import io.mongowatch.lab.cluster.Node;
import java.util.List;

/** Slowdowns in which the victims wait. */
final class WaitTroubles {
    static final List<Trouble> ALL = List.of(
            new Trouble("tickets held", WaitTroubles::ticketsHeld),
            new Trouble("exclusive lock", WaitTroubles::exclusiveLock),
            new Trouble("conflicts on one document", WaitTroubles::conflicts),
            new Trouble("flow control", WaitTroubles::flowControl),
            new Trouble("stuttering secondary", WaitTroubles::stutteringSecondary));

    private WaitTroubles() {}

    /** MongoDB 6.0 has 128 tickets for reads, and later versions far fewer. */
    private static void ticketsHeld(Trial trial) {
        Table table = trial.table(100, 10);
        Application culprit = trial.application();
        int threads = trial.cluster().version().startsWith("6.") ? 170 : trial.about(40);
        trial.begin();
        trial.expect("tickets", "new_query", culprit);
        trial.hammer(
                threads,
                () -> culprit.on(table)
                        .find(doc(table.key(), table.any(), "$where", "sleep(" + 30 * threads + "); return true"))
                        .first());
    }

    /** Reads take no lock, so only writers queue. */
    static void exclusiveLock(Trial trial) {
        Table table = trial.table(60_000, 200);
        Application victim = trial.application();
        trial.usually(
                victim,
                3,
                100,
                () -> victim.on(table).updateOne(doc("_id", table.any()), doc("$inc", doc(table.amount(), 1))));
        Application culprit = trial.application();
        String database = table.collection().getNamespace().getDatabaseName();
        trial.begin();
        trial.expect("lock", "blocker", culprit);
        trial.every(700, () -> culprit.client().getDatabase(database).runCommand(doc("validate", table.name())));
    }

    /** Transactions hold the document that a plain writer needs. */
    private static void conflicts(Trial trial) {
        Table table = trial.table(100, 10);
        Application victim = trial.application();
        trial.usually(
                victim, 2, 100, () -> victim.on(table).updateOne(doc("_id", 0), doc("$inc", doc(table.amount(), 1))));
        Application culprit = trial.application();
        int holdMillis = trial.about(250);
        trial.begin();
        trial.expect("write_conflict", "blocker|new_query", culprit);
        trial.hammer(1, () -> {
            try (ClientSession session = culprit.client().startSession()) {
                session.startTransaction();
                culprit.on(table).updateOne(session, doc("_id", 0), doc("$inc", doc("reserved", 1)));
                pause(holdMillis);
                session.commitTransaction();
            } catch (MongoException lostTheRace) {
                if (!lostTheRace.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)) {
                    throw lostTheRace;
                }
            }
        });
    }

    /** With the majority behind, majority writes wait too. */
    private static void flowControl(Trial trial) {
        Table table = trial.table(1000, 10);
        Application victim = trial.application();
        trial.usually(
                victim,
                8,
                30,
                () -> victim.on(table).updateOne(doc("_id", table.any()), doc("$inc", doc(table.amount(), 1))));
        Node primary = trial.primary();
        Node secondary = trial.secondary();
        trial.begin();
        trial.expect("flow_control", "lagging_member", null);
        primary.admin(doc("setParameter", 1, "flowControlTargetLagSeconds", 1, "flowControlSamplePeriod", 1));
        secondary.failPoint("stopReplProducer", true);
        trial.onEnd(() -> {
            secondary.failPoint("stopReplProducer", false);
            primary.admin(doc("setParameter", 1, "flowControlTargetLagSeconds", 10, "flowControlSamplePeriod", 1000));
        });
    }

    static void stutteringSecondary(Trial trial) {
        Node secondary = trial.secondary();
        int stallMillis = trial.about(1500);
        trial.begin();
        trial.expect("write_concern", "lagging_member", null);
        trial.hammer(1, () -> {
            secondary.process().signal("STOP");
            pause(stallMillis);
            secondary.process().signal("CONT");
            pause(400);
        });
    }
}
