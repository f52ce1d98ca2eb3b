package io.mongowatch.detect;

import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.Verdict;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A fact, or the reason why it is missing. The type makes a detector decide what a missing one means. */
public final class Reading<T> {
    private final @Nullable T value;
    private final Verdict withoutIt;

    private Reading(@Nullable T value, Verdict withoutIt) {
        this.value = value;
        this.withoutIt = withoutIt;
    }

    public static <T> Reading<T> of(T value) {
        return new Reading<>(value, Verdict.CLEAR);
    }

    public static <T> Reading<T> missing(Doubt doubt) {
        return new Reading<>(null, Verdict.unknown(doubt));
    }

    /** What the rule says about the fact, or unknown if it is missing. */
    public Verdict judge(Function<T, Verdict> rule) {
        return value == null ? withoutIt : rule.apply(value);
    }

    /** Clear if the fact is known, whatever it says, and otherwise unknown. */
    public Verdict whetherKnown() {
        return withoutIt;
    }

    /** The same, but clear for a fact to which the rule does not apply. */
    public Verdict judgeIf(Predicate<T> applies, Function<T, Verdict> rule) {
        return judge(known -> applies.test(known) ? rule.apply(known) : Verdict.CLEAR);
    }

    /** Whether the fact is known, and passes a test. */
    public boolean shows(Predicate<T> test) {
        return value != null && test.test(value);
    }

    /** For a fact that only adds detail to a verdict. */
    public Optional<T> ifKnown() {
        return Optional.ofNullable(value);
    }
}
