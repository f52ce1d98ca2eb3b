package io.mongowatch.model.load;

/** A number of finished operations, and the time that they took together. */
public record Timing(double count, double seconds) {
    public static final Timing NONE = new Timing(0, 0);

    public Timing plus(Timing other) {
        return new Timing(count + other.count, seconds + other.seconds);
    }

    public Timing times(double factor) {
        return new Timing(count * factor, seconds * factor);
    }

    /** How much it matters beside others. Work that has slowed may have lost most of its count, so time counts too. */
    public double weight() {
        return count + 1000 * seconds;
    }

    /** Zero if there were none. */
    public double meanSeconds() {
        return count > 0 ? seconds / count : 0;
    }
}
