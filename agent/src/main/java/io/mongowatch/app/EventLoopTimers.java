package io.mongowatch.app;

import io.mongowatch.schedule.Timers;
import io.vertx.core.Context;

/** Timers on one Vert.x event loop. Set them from that loop. */
public record EventLoopTimers(Context context) implements Timers {
    @Override
    public Timer after(long millis, Runnable work) {
        long id = context.owner().setTimer(Math.max(1, millis), fired -> work.run());
        return () -> context.owner().cancelTimer(id);
    }

    @Override
    public void soon(Runnable work) {
        context.runOnContext(later -> work.run());
    }
}
