package io.mongowatch.parse.write;

import java.util.List;
import java.util.OptionalLong;

/**
 * One reply of an oplog cursor, parsed. It holds no part of the reply but keys and paths.
 *
 * @param next the cluster time from which entries are still to be read; zero if the reply had none
 * @param lastMillis the time of the last entry that was read, on the agent's clock
 * @param cut whether parsing stopped early to stay within its memory, so that the cursor is ahead of {@code next}
 * @param unknown the entries and operations that were skipped because their form is not known
 * @param sizeBytes of the reply or of what was made of it, whichever is larger
 */
public record OplogBatch(
        List<OplogStep> steps,
        int entries,
        long next,
        OptionalLong lastMillis,
        boolean cut,
        int unknown,
        long sizeBytes) {}
