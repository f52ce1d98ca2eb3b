package io.mongowatch.parse.write;

import io.mongowatch.model.Namespace;
import java.util.Set;

/**
 * Which writes the server thins out before it builds events.
 *
 * @param oneIn a prime, so that it cannot lock onto interleaved writers; 1 means none
 * @param flooding the collections that are sampled; empty means all
 */
public record Sampling(int oneIn, Set<Namespace> flooding) {
    public static final Sampling NONE = new Sampling(1, Set.of());

    int weightOf(Namespace namespace) {
        return oneIn > 1 && (flooding.isEmpty() || flooding.contains(namespace)) ? oneIn : 1;
    }
}
