package io.mongowatch.model;

/** A sum in which each amount fades, to 1/e of itself over the given time. */
public final class FadingSum {
    private final double fadeMillis;
    private double sum;
    private long lastMillis;

    public FadingSum(double fadeMillis) {
        this.fadeMillis = fadeMillis;
    }

    /** An amount that comes late counts as of the latest time. */
    public void add(long millis, double amount) {
        sum = at(millis) + amount;
        lastMillis = Math.max(lastMillis, millis);
    }

    public double at(long millis) {
        return sum * Math.exp(Math.min(0, lastMillis - millis) / fadeMillis);
    }

    public double atLastAddition() {
        return sum;
    }

    public long lastMillis() {
        return lastMillis;
    }
}
