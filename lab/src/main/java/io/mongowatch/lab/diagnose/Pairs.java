package io.mongowatch.lab.diagnose;

import java.util.List;
import java.util.function.Consumer;

/** Two faults at once. The second needs no preparation, so both begin together. */
final class Pairs {
    static final List<Trouble> ALL = List.of(
            both("scan and stuttering secondary", QueryTroubles::newScan, WaitTroubles::stutteringSecondary),
            both("lock and slow syncs", WaitTroubles::exclusiveLock, ResourceTroubles::slowSyncs));

    private Pairs() {}

    private static Trouble both(String name, Consumer<Trial> first, Consumer<Trial> second) {
        return new Trouble("two: " + name, first.andThen(second));
    }
}
