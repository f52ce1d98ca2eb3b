package io.mongowatch.finding;

import io.mongowatch.model.Obstacle;
import io.mongowatch.model.Subject;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a detector says about one subject: clear, firing, or unknown. A subject with several parts can be firing for one
 * and unknown for another.
 *
 * @param doubt why it is unknown, or null
 */
public record Verdict(List<Diagnosis> firing, @Nullable Doubt doubt) {
    /** The detector has looked, and nothing is wrong. */
    public static final Verdict CLEAR = new Verdict(List.of(), null);

    public static Verdict firing(Diagnosis diagnosis) {
        return new Verdict(List.of(diagnosis), null);
    }

    public static Verdict unknown(Doubt doubt) {
        return new Verdict(List.of(), doubt);
    }

    /** Unknown, because something that should be readable is not. */
    public static Verdict blind(String reason) {
        return unknown(new Doubt(Doubt.Kind.BLIND, reason));
    }

    /** Unknown, because the server left a figure out. That is blindness, except on Atlas. */
    public static Verdict unreported(String reason) {
        return unknown(new Doubt(Doubt.Kind.BLIND, reason, Obstacle.WITHHELD));
    }

    /** Unknown, because a rotation has not come to it or it lies past a stated limit. */
    public static Verdict partial(String reason) {
        return unknown(new Doubt(Doubt.Kind.PARTIAL, reason));
    }

    /** Unknown, because it has not been watched for long enough. */
    public static Verdict warming(String reason) {
        return unknown(new Doubt(Doubt.Kind.WARMING, reason));
    }

    /** The verdict on a subject made of these parts. */
    public static Verdict all(Stream<Verdict> parts) {
        return parts.reduce(CLEAR, Verdict::and);
    }

    /** The same verdict, with the part that it is about named in any reason. */
    public Verdict naming(Subject part) {
        return doubt == null
                ? this
                : new Verdict(firing, new Doubt(doubt.kind(), part.label() + ": " + doubt.reason(), doubt.obstacle()));
    }

    /** All that fires in either, and the graver doubt. */
    public Verdict and(Verdict other) {
        return new Verdict(
                Stream.concat(firing.stream(), other.firing.stream()).toList(), Doubt.graver(doubt, other.doubt));
    }
}
