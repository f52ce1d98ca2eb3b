package io.mongowatch.lab.cluster;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;

/** Waits on conditions. */
public final class Await {
    private Await() {}

    /** Polls until the condition holds, and returns the seconds that took. An exception counts as not yet. */
    public static double until(String what, double seconds, Callable<Boolean> condition) {
        return until(what, seconds, 100, condition);
    }

    /** The same, with the time between two looks. */
    public static double until(String what, double seconds, int restMillis, Callable<Boolean> condition) {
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
            pause(restMillis);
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
