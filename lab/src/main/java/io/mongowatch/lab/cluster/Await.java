package io.mongowatch.lab.cluster;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;

/** Waits on conditions. */
public final class Await {
    private Await() {}

    /**
     * Polls until the condition holds, and returns the seconds that took. An exception counts as not yet. The looks
     * grow rarer as the wait goes on, since they take CPU from what is awaited.
     */
    public static double until(String what, double seconds, Callable<Boolean> condition) {
        return until(what, seconds, 100, 500, condition);
    }

    /** The same, with a fixed time between two looks. */
    public static double until(String what, double seconds, int restMillis, Callable<Boolean> condition) {
        return until(what, seconds, restMillis, restMillis, condition);
    }

    private static double until(
            String what, double seconds, int leastRestMillis, int mostRestMillis, Callable<Boolean> condition) {
        long start = System.nanoTime();
        while (true) {
            String last = "";
            try {
                if (condition.call()) {
                    return (System.nanoTime() - start) / 1e9;
                }
            } catch (Exception e) {
                last = "; last error: " + e;
            }
            if (System.nanoTime() - start > seconds * 1e9) {
                throw new LabException("waited " + seconds + " s for " + what + last);
            }
            long waitedMillis = (System.nanoTime() - start) / 1_000_000;
            pause(Math.max(leastRestMillis, Math.min(mostRestMillis, waitedMillis / 20)));
        }
    }

    /** Paces a workload, or lets a fault last. */
    public static void pause(long millis) {
        try {
            Thread.sleep(Math.max(0, millis));
        } catch (InterruptedException e) {
            throw new CancellationException();
        }
    }

    /** Runs a step that declares I/O errors. */
    public static <T> T io(Callable<T> step) {
        try {
            return step.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new LabException(e.toString());
        }
    }
}
