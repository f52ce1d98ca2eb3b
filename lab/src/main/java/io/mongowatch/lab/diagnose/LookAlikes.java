package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCursor;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Node;
import java.util.ArrayList;
import java.util.List;

/** What is busy, or looks so, and slows nobody. */
final class LookAlikes {
    static final List<Trouble> ALL = List.of(
            new Trouble("quiet: more work, and a long report", LookAlikes::busier),
            new Trouble("quiet: tailing cursors, and a starved agent", LookAlikes::idle),
            new Trouble("quiet: an initial sync, and a rolling restart", LookAlikes::maintenance));

    private LookAlikes() {}

    /** Traffic doubles, an application arrives, and a report scans the very collection that both read. */
    private static void busier(Trial trial) {
        Table table = trial.table(60_000, 100);
        Application usual = trial.application();
        trial.usually(usual, 1, 50, () -> read(usual, table));
        Application newcomer = trial.application();
        Application report = trial.application();
        trial.begin();
        trial.every(50, () -> read(usual, table));
        trial.every(20, () -> read(newcomer, table));
        trial.hammer(
                1,
                () -> report.on(table)
                        .find(doc(table.key(), doc("$lt", 50), "$where", "sleep(40); return true"))
                        .into(new ArrayList<>()));
        trial.every(400, () -> Queries.scan(report.on(table), table));
    }

    private static void read(Application application, Table table) {
        application.on(table).find(doc(table.key(), table.any())).first();
    }

    private static void idle(Trial trial) {
        Table table = trial.table(100, 10);
        Application listener = trial.application();
        trial.begin();
        trial.hammer(30, () -> {
            try (MongoCursor<?> changes = listener.on(table).watch().cursor()) {
                for (int i = 0; i < 5; i++) {
                    changes.tryNext();
                }
            }
        });
        trial.hammer(1, () -> {
            trial.agent().signal("STOP");
            pause(3000);
            trial.agent().signal("CONT");
            pause(2000);
        });
    }

    /** A third member copies the data. Then each restarts with a cold cache, the primary last. */
    private static void maintenance(Trial trial) {
        trial.table(30_000, 2000);
        Cluster cluster = trial.cluster();
        Node first = trial.primary();
        trial.begin();
        Node added = cluster.addMember("shard1");
        until("the new member to vote", 90, () -> mayVote(first, added));
        for (Node member : List.of(trial.secondary(), added, first)) {
            member.process().stop();
            member.process().startAgain();
            until("a member to return", 90, member::isSecondary);
        }
        trial.onEnd(() -> {
            added.admin(doc("replSetStepDown", 60));
            until("the first member to lead again", 60, first::isPrimary);
            cluster.removeMember("shard1", added);
        });
    }

    private static boolean mayVote(Node primary, Node member) {
        return member.isSecondary() && primary.admin(doc("replSetGetStatus", 1)).getInteger("votingMembersCount") == 3;
    }
}
