package io.mongowatch.detect.member;

import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Confirm;
import io.mongowatch.model.member.CommitStall;
import java.util.Comparator;

/** Says why writes do not reach a majority, and what to do about it. */
final class StallWords {
    private static final String VOTE =
            " If that will take long, the runbook says when taking its vote away helps, at a cost in durability.";

    static final String BRING_BACK = "Bring back the missing member." + VOTE;
    static final String ELECT = "Bring back a majority of the voting members; they elect a primary by themselves."
            + " Do not force a reconfiguration.";

    private StallWords() {}

    static String why(CommitStall stall) {
        return stall.voters().isEmpty()
                ? "its secondaries have the writes, so the primary itself holds them back"
                : stall.voters().stream()
                        .map(voter -> voter.name() + " " + words(voter.hindrance()))
                        .collect(joining("; "));
    }

    private static String words(CommitStall.Hindrance hindrance) {
        return switch (hindrance) {
            case LOCKED -> "is locked by fsyncLock";
            case DOWN -> "is down";
            case SILENT -> "is frozen or cut off";
            case STOPPED -> "has stopped replicating";
            case BEHIND -> "is behind";
            case DELAYED -> "is delayed by design, and has a vote";
        };
    }

    /** The remedy for the member that is quickest to mend. */
    static String remedy(CommitStall stall) {
        return stall.voters().stream()
                .min(Comparator.comparing(CommitStall.Voter::hindrance))
                .map(StallWords::remedy)
                .orElse("Look at the primary's disk, and in its log for a slow journal or a write that never ends.");
    }

    private static String remedy(CommitStall.Voter voter) {
        String name = voter.name();
        return switch (voter.hindrance()) {
            case LOCKED ->
                "Unlock " + name
                        + ". A backup that is still copying its files is then spoilt, so from now on lock only one "
                        + "member at a time. Connect to that member, and run this until lockCount is 0: "
                        + "db.hello().me === " + Confirm.quote(name)
                        + " && db.currentOp({desc: \"fsyncLockWorker\"}).inprog.length > 0 "
                        + "? db.fsyncUnlock() : \"Nothing was done: this is not that member, or it is not locked.\"";
            case DOWN, SILENT -> "Bring back " + name + "." + VOTE;
            case STOPPED ->
                "Find in the log of " + name + " why it does not replicate, and look at its disk and network." + VOTE;
            case BEHIND ->
                "Pause bulk writes, and look at the disk and network of " + name
                        + ". Do not restart it: it loses its cache and falls further behind.";
            case DELAYED ->
                "Every majority write waits out the delay of " + name
                        + ". Add a voting member that is not delayed, or see in the runbook whether its vote can go.";
        };
    }
}
