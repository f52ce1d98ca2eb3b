package io.mongowatch.model;

/** An observation of one subject that holds until the next of its kind. The {@link Inventory} keeps the newest. */
public interface Fact extends Observation, Scoped {
    @Override
    default Subject subject() {
        return Subject.CLUSTER;
    }

    /** Whether it is recent enough to judge by. Most facts are, for as long as their source works. */
    default boolean isCurrent(long nowMillis) {
        return true;
    }

    /** False for a fact too large to keep for every collection. Its readers must then keep what they need of it. */
    default boolean isKept() {
        return true;
    }

    /** An estimate of the memory that a fact about a collection takes. */
    default int sizeBytes() {
        return 128;
    }
}
