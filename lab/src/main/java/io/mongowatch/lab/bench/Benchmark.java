package io.mongowatch.lab.bench;

/** The parts of the benchmark. */
public enum Benchmark {
    DRAIN,
    STEADY,
    IDLE,
    POLLS,
    MEMORY,
    GROWTH;

    public void run(int repeats, int minutes) {
        switch (this) {
            case DRAIN -> Drain.run(repeats);
            case STEADY -> Overhead.steady(repeats);
            case IDLE -> Overhead.idle(repeats);
            case POLLS -> Overhead.polls(repeats);
            case MEMORY -> Overhead.memory(minutes);
            case GROWTH -> Scaling.run(repeats);
        }
    }
}
