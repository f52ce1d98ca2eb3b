package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.GIB;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.write.Write;
import java.util.List;
import java.util.stream.Stream;

/** One replica set of three members. */
final class ShardState {
    /** How fast a healthy secondary applies writes. */
    private static final double APPLIED_PER_SECOND = 9000;
    /** An old version stays for the five minutes of the snapshot window, and then until a cleanup. */
    private static final double HISTORY_SECONDS = 450;

    static final String TIMED_OUT = "electionTimeout";
    static final String HANDED_OVER = "stepUpRequestSkipDryRun";

    final String name;
    final List<Member> members;
    final Oplog oplog;

    /** During an election, the member that was primary last. */
    Member primary;

    boolean electing;
    long lostMillis;
    long term = 1;
    String electionReason = TIMED_OUT;
    double unwatchedCollections;
    double logBytes;

    /** How many new, scanning queries run on its primary at once. */
    double scanners;

    /** How many times as much its search by email examines as usual, by a worse plan. */
    double planFactor = 1;

    double failuresPerSecond;
    double leakedCursors;

    /** The history store's live size, which moves only at a checkpoint. */
    double historyBytes;

    private double oldVersionBytes;
    private double writesInStep;

    /** One process. */
    static final class Member {
        static final double MEMORY_BYTES = 16.0 * GIB;

        final MemberId id;
        double residentBytes = MEMORY_BYTES / 2;
        double leakedConnections;
        boolean up = true;
        boolean stalled;
        int starts;
        double lagSeconds;
        double operations;
        double ttlDeletes;

        Member(MemberId id) {
            this.id = id;
        }

        void restart() {
            up = true;
            starts++;
            operations = 0;
            ttlDeletes = 0;
        }
    }

    ShardState(String name, Oplog oplog) {
        this.name = name;
        this.oplog = oplog;
        members = Stream.of("a", "b", "c")
                .map(letter -> new Member(new MemberId(name, name + "-" + letter + ":27018")))
                .toList();
        primary = members.get(0);
    }

    Member secondary() {
        return members.get((members.indexOf(primary) + 1) % members.size());
    }

    void losePrimary(long atMillis) {
        electing = true;
        lostMillis = atMillis;
    }

    void written(Write write, double keptBytes) {
        oplog.append(write);
        writesInStep += write.weight();
        oldVersionBytes += keptBytes;
    }

    void endStep(long from, long to) {
        double seconds = (to - from) / 1000.0;
        oplog.endStep();
        for (Member member : members) {
            double applied = member.up && !member.stalled
                    ? seconds * APPLIED_PER_SECOND / Math.max(1, writesInStep / seconds)
                    : 0;
            member.lagSeconds = member.equals(primary) ? 0 : Math.max(0, member.lagSeconds + seconds - applied);
        }
        writesInStep = 0;
        oldVersionBytes *= Math.exp(-seconds / HISTORY_SECONDS);
        if (from / Days.MINUTE != to / Days.MINUTE) {
            historyBytes = oldVersionBytes;
        }
    }
}
