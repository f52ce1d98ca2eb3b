package io.mongowatch.lab.month;

import java.util.List;

/**
 * How one month went.
 *
 * @param forecastErrors each judged forecast's error, as a share of the time left
 * @param misses the targets that were missed, each with its details
 * @param story every fault and episode, a line each
 */
public record Score(
        long seed,
        Alerts alerts,
        Detections detections,
        List<Double> forecastErrors,
        int detectorErrors,
        Cost cost,
        List<String> misses,
        List<String> story) {
    /**
     * The episodes that alerted and were not a planted fault.
     *
     * @param learning the first two nights of the job that nobody announced, on which the policy has it alert
     * @param effects those of a fault's harm, such as a short oplog window under a rewritten array
     */
    public record Alerts(int falsePages, int needlessTickets, int learning, int effects) {}

    /** The planted faults, those that had exactly one episode, and those that alerted. */
    public record Detections(int planted, int once, int alerted) {}

    /** What the month took. The heap is the whole simulation's, after a collection at the end of each week. */
    public record Cost(List<Long> heapBytes, long storeBytes, int steps, double seconds) {}
}
