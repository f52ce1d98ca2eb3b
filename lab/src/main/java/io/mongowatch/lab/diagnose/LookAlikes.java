package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCursor;
import java.util.ArrayList;
import java.util.List;

/** What is busy, or looks so, and slows nobody. */
final class LookAlikes {
    static final List<Trouble> ALL = List.of(
            new Trouble("quiet: more work, and a long report", LookAlikes::busier),
            new Trouble("quiet: tailing cursors, and a starved agent", LookAlikes::idle));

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
}
