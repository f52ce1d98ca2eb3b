package io.mongowatch.offline;

/**
 * A server's version as one file states it. Across an upgrade, the last before the end of the period that was asked for
 * ranks highest, and failing that the first after it.
 */
record StatedVersion(String text, long rank) {
    static final StatedVersion NONE = new StatedVersion("", Long.MIN_VALUE);

    static StatedVersion at(long millis, String text, Period asked) {
        return text.isEmpty() ? NONE : new StatedVersion(text, millis <= asked.untilMillis() ? millis : -millis);
    }

    StatedVersion or(StatedVersion other) {
        return other.rank > rank ? other : this;
    }
}
