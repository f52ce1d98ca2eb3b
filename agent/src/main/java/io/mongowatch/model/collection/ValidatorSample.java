package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.Optional;

/** How a random sample of one collection fares against its validator. The result is empty if none is in force. */
public record ValidatorSample(@Override Namespace subject, Optional<Result> result) implements Fact {
    /**
     * The count.
     *
     * @param action what the server does about a violation
     * @param level which updates the server checks
     */
    public record Result(int size, int violations, String action, String level) {}
}
