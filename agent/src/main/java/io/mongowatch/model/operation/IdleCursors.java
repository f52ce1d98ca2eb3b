package io.mongowatch.model.operation;

import io.mongowatch.model.Answer;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whose the idle cursors of a member are.
 *
 * @param groups the largest first
 */
public record IdleCursors(MemberId member, List<Group> groups) implements Answer {
    /** Lists them. Answered by {@link IdleCursors}. */
    public record Find(@Override MemberId subject) implements Probe {}

    /**
     * Cursors that one query has opened.
     *
     * @param namespace null if they have no collection, or the settings leave it out
     * @param appName known only for those that came through mongos
     */
    public record Group(
            @Nullable Namespace namespace, String shape, boolean changeStream, String appName, double count) {}
}
