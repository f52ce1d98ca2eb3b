package io.mongowatch.source.election;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;

/** Finds the other agents that are watching, by their cursors in {@code $currentOp}. Nothing is written. */
public final class RivalSearch {
    /** A crashed agent's cursors linger for ten minutes, so only recent use counts. */
    private static final long LIVE_MILLIS = 15_000;

    private static final String COMMENT = "cursor.originatingCommand.comment.mongowatch";

    private final SourceContext context;
    private final long startedMillis;

    public RivalSearch(SourceContext context) {
        this.context = context;
        this.startedMillis = context.now();
    }

    public Future<List<Candidate>> find(Candidate self) {
        return context.router()
                .urgently()
                .list(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc("$currentOp", doc("allUsers", true, "idleCursors", true)),
                                doc(
                                        "$match",
                                        doc(
                                                COMMENT + ".cluster",
                                                self.cluster(),
                                                COMMENT + ".id",
                                                doc("$ne", self.id()))),
                                doc("$group", doc("_id", "$" + COMMENT, "used", doc("$max", "$cursor.lastAccessDate"))),
                                doc("$sort", doc("used", -1)),
                                doc("$limit", 100)))
                .map(rows -> rows.stream()
                        .filter(row -> isLive(self, row))
                        .map(row -> Candidate.parse(row.child("_id")))
                        .toList());
    }

    private boolean isLive(Candidate self, Reply row) {
        long used = context.clocks.toAgentTime(ServerClocks.ROUTER, (long) row.millis("used"));
        boolean ownPast = row.text("_id", "name").equals(self.name()) && used < startedMillis + 1000;
        return context.now() - used < LIVE_MILLIS && !ownPast;
    }
}
