package io.mongowatch.schedule;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;

/** Keeps a reader with many things to read to one query at a time, and so to one place in the budget's queue. */
public final class Steps {
    private Steps() {}

    /** Runs a step for each item, one after another. */
    public static <T> Future<Void> inTurn(Collection<T> items, Function<T, Future<?>> step) {
        Promise<Void> done = Promise.promise();
        continueWith(List.copyOf(items).iterator(), step, done);
        return done.future();
    }

    private static <T> void continueWith(Iterator<T> items, Function<T, Future<?>> step, Promise<Void> done) {
        while (items.hasNext()) {
            Future<?> result = Future.succeededFuture(items.next())
                    .compose(item -> step.apply(item).mapEmpty());
            if (!result.succeeded()) {
                result.onComplete(value -> continueWith(items, step, done), done::fail);
                return;
            }
        }
        done.complete();
    }
}
