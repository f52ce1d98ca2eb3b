package io.mongowatch.diagnose;

import java.util.List;
import java.util.Optional;

/**
 * Why some of a member's usual work is slow.
 *
 * @param bottleneck empty if nothing was found to be short
 * @param slowed the work that it accounts for, worst first
 * @param weight the seconds lost each second that it accounts for
 */
public record Explanation(Optional<Bottleneck> bottleneck, Blame blame, List<SlowedWork> slowed, double weight) {}
