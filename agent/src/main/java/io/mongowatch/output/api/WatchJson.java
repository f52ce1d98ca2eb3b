package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.known;
import static io.mongowatch.output.api.JsonValues.text;

import io.mongowatch.engine.view.Snapshot;
import org.jspecify.annotations.Nullable;

/** From when on the history knows what happened, and the look back that is adding to it. */
record WatchJson(@Nullable String watchedSince, @Nullable Progress lookBack) {
    record Progress(
            String since,
            String until,
            double share,
            @Nullable Double secondsLeft) {}

    static WatchJson of(Snapshot snapshot) {
        Snapshot.LookingBack reading = snapshot.watched().lookingBack();
        return new WatchJson(
                text(snapshot.watched().since()),
                reading == null
                        ? null
                        : new Progress(
                                reading.since().toString(),
                                reading.until().toString(),
                                Math.floor(100 * reading.share()) / 100,
                                known(reading.secondsLeft())));
    }
}
