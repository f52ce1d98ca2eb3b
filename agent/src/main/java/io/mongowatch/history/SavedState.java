package io.mongowatch.history;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.model.Bookmarks;

/** What a run of the agent needs to carry on from the one before. */
public record SavedState(Bookmarks bookmarks, EngineCheckpoint memory) {
    public static SavedState empty() {
        return new SavedState(Bookmarks.empty(), EngineCheckpoint.EMPTY);
    }
}
