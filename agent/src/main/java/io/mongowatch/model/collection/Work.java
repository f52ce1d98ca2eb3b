package io.mongowatch.model.collection;

import java.util.Optional;

/** One collection's counters on one member. */
public record Work(double reads, double writes, double readSeconds, double commandSeconds, Optional<Cursors> cursors) {
    /**
     * The storage engine's counters, which some managed services withhold.
     *
     * @param examined records that it sought or stepped over
     * @param modifiedBytes the sum, over in-place updates, of the whole document's size
     */
    public record Cursors(double examined, double modifies, double modifiedBytes, double scans) {
        Cursors minus(Cursors earlier) {
            return new Cursors(
                    examined - earlier.examined,
                    modifies - earlier.modifies,
                    modifiedBytes - earlier.modifiedBytes,
                    scans - earlier.scans);
        }
    }

    /** Zero without the storage engine's counters. */
    public double examined() {
        return cursors.map(Cursors::examined).orElse(0.0);
    }

    /** Zero without the storage engine's counters. */
    public double scans() {
        return cursors.map(Cursors::scans).orElse(0.0);
    }

    Work minus(Work earlier) {
        return new Work(
                reads - earlier.reads,
                writes - earlier.writes,
                readSeconds - earlier.readSeconds,
                commandSeconds - earlier.commandSeconds,
                cursors.flatMap(now -> earlier.cursors.map(now::minus)));
    }

    boolean isNegative() {
        return reads < 0
                || writes < 0
                || cursors.filter(counted -> counted.examined() < 0).isPresent();
    }
}
