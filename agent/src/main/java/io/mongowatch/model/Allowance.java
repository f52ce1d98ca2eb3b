package io.mongowatch.model;

import static io.mongowatch.model.Unit.KIB;

/**
 * What the agent may ask of the cluster. Background reads are the sweep, the samples of documents and the look back.
 *
 * @param queriesPerSecond for all polls and probes together
 * @param backgroundShare the share of one server's time that background reads may take
 * @param backgroundBytesPerSecond what they may pull from disk through a server's cache
 */
public record Allowance(double queriesPerSecond, double backgroundShare, double backgroundBytesPerSecond) {
    public static final Allowance DEFAULT = new Allowance(50, 0.05, 512.0 * KIB);
}
