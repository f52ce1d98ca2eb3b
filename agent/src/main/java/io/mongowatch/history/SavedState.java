package io.mongowatch.history;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.model.Bookmarks;

/** The content of the state file. */
public record SavedState(Bookmarks bookmarks, EngineCheckpoint memory) {
    public static SavedState empty() {
        return new SavedState(Bookmarks.empty(), EngineCheckpoint.EMPTY);
    }
}
