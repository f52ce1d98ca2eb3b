package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import java.util.OptionalDouble;

/**
 * What a member's process may use. The memory limit is the container's where there is one. 6.0 reports no file limit.
 */
public record HostLimits(
        @Override MemberId subject, OptionalDouble memoryBytes, OptionalDouble openFiles, OptionalDouble cores)
        implements Fact {
    public HostLimits(MemberId subject, OptionalDouble memoryBytes, OptionalDouble openFiles) {
        this(subject, memoryBytes, openFiles, OptionalDouble.empty());
    }
}
