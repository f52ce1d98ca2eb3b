package io.mongowatch.schedule;

/** Runs work later, on the thread that the sources share. Tests pass in timers that follow a fake clock. */
public interface Timers {
    /** Work that has not run yet. */
    interface Timer {
        void cancel();
    }

    Timer after(long millis, Runnable work);

    /** Runs work as soon as the caller's stack has unwound. */
    void soon(Runnable work);
}
