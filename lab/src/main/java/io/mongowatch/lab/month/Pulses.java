package io.mongowatch.lab.month;

/** Something done at a fixed interval, such as a flush or a pass of the TTL monitor. */
final class Pulses implements Schedule.Activity {
    private final long periodMillis;
    private final Schedule.Activity pulse;
    private long nextMillis;

    /** A pulse is given up to a second, or less where the step ends sooner. */
    Pulses(long periodMillis, Schedule.Activity pulse) {
        this.periodMillis = periodMillis;
        this.pulse = pulse;
    }

    @Override
    public void act(long from, long to) {
        for (nextMillis = Math.max(nextMillis, from); nextMillis < to; nextMillis += periodMillis) {
            pulse.act(nextMillis, Math.min(to, nextMillis + Days.SECOND));
        }
    }
}
