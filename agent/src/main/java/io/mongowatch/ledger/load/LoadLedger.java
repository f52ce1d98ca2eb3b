package io.mongowatch.ledger.load;

import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.member.Roster;
import io.mongowatch.signal.SubjectMap;
import java.util.Optional;

/** Keeps each member's last half minute of load, by wait, shape and application, beside its counters. */
public final class LoadLedger implements Ledger {
    public static final LedgerSpec<LoadLedger> SPEC = new LedgerSpec<>(LoadLedger.class, LoadLedger::new);

    /** With what its detectors keep, a member has about this many spans, of at least this size. */
    private static final int SPANS = 12;

    private static final int BYTES_PER_SPAN = 2700;
    private static final int BYTES_PER_DETAIL = 500;
    private static final int LEAST_DETAIL = 4;
    private static final int MOST_DETAIL = 80;

    private final Inventory inventory;
    private final SubjectMap<MemberId, MemberLoad> members;

    private LoadLedger(LedgerHost host) {
        inventory = host.inventory();
        members = host.memory().map(MemberLoad::sizeBytes);
    }

    /** A third of the detectors' memory. With many members each gets less detail, and past that some get none. */
    private long maxBytes() {
        return inventory.memory().bytes(MemoryBudget.Share.DETECTORS) / 3;
    }

    @Override
    public void observe(Observation observation) {
        if (observation instanceof LoadSample sample) {
            members.find(sample.member()).ifPresent(load -> load.add(sample));
        } else if (observation instanceof MemberWork work) {
            take(work);
        }
    }

    private void take(MemberWork work) {
        MemberLoad load = members.get(work.subject());
        if (load != null && work.tellsOfThePresent()) {
            load.add(work);
            members.put(work.subject(), load);
        } else if (load != null || makeRoom(work.primary())) {
            long all = Math.max(
                    1,
                    inventory
                            .all(Roster.class)
                            .mapToLong(roster -> roster.members().size())
                            .sum());
            long detail = (maxBytes() / all / SPANS - BYTES_PER_SPAN) / BYTES_PER_DETAIL;
            members.put(work.subject(), new MemberLoad(work, (int)
                    Math.max(LEAST_DETAIL, Math.min(MOST_DETAIL, detail))));
        } else {
            inventory.memory().noteDropped(MemoryBudget.Share.DETECTORS);
        }
    }

    /** Evicting in turn would leave no member long enough to be judged. Only a primary takes another's place. */
    private boolean makeRoom(boolean primary) {
        members.removeIf((member, load) -> inventory.isGone(member));
        if (primary && isFull()) {
            members.entries().entrySet().stream()
                    .filter(each -> !each.getValue().isPrimary())
                    .findFirst()
                    .ifPresent(secondary -> members.remove(secondary.getKey()));
        }
        return !isFull();
    }

    public boolean isFull() {
        return members.keys().size() >= maxBytes() / (SPANS * (BYTES_PER_SPAN + LEAST_DETAIL * BYTES_PER_DETAIL));
    }

    public Optional<MemberLoad> of(MemberId member) {
        return members.find(member);
    }
}
