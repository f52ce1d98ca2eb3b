package io.mongowatch.lab.bench;

/** The parts of the benchmark. */
public enum Benchmark {
    DRAIN,
    STEADY,
    COLD,
    LOOKBACK,
    IDLE,
    POLLS,
    SAMPLING,
    MEMORY,
    FLEET,
    GROWTH;

    public void run(int repeats, int minutes) {
        switch (this) {
            case DRAIN -> Drain.run(repeats);
            case STEADY -> SteadyLoad.run(repeats);
            case COLD -> ColdReads.run();
            case LOOKBACK -> LookBackTime.run(repeats);
            case IDLE -> Overhead.idle(repeats);
            case POLLS -> Overhead.polls(repeats);
            case SAMPLING -> SamplingCost.run(repeats);
            case MEMORY -> Memory.run(minutes);
            case FLEET -> FleetMemory.run(minutes);
            case GROWTH -> Scaling.run(repeats);
        }
    }
}
