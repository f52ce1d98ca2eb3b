package io.mongowatch.offline;

import io.mongowatch.model.Clock;
import io.mongowatch.model.Unit;
import java.util.function.Consumer;

/** Says now and then how far a long step has come, and how long the rest will take. */
public final class Progress {
    private final Clock clock;
    private final long everyMillis;
    private final Consumer<String> say;
    private String step = "";
    private long total;
    private long done;
    private long beganMillis;
    private long saidMillis;

    public Progress(Clock clock, long everyMillis, Consumer<String> say) {
        this.clock = clock;
        this.everyMillis = everyMillis;
        this.say = say;
        saidMillis = clock.millis();
    }

    void begin(String name, long size) {
        step = name;
        total = size;
        done = 0;
        beganMillis = clock.millis();
    }

    void advance(long amount) {
        done += Math.max(0, amount);
        long now = clock.millis();
        if (now - saidMillis >= everyMillis && done > 0) {
            saidMillis = now;
            double leftSeconds = Math.ceil((now - beganMillis) / 1000.0 * (total - done) / done);
            // A pipe has no size.
            say.accept(
                    done > total
                            ? step
                            : step + ": " + 100 * done / total + "%, about " + Unit.SECONDS.format(leftSeconds)
                                    + " left");
        }
    }
}
