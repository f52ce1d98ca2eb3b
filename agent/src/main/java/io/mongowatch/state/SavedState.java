package io.mongowatch.state;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.EngineCheckpoint;

/** The content of the state file. */
public record SavedState(Bookmarks bookmarks, EngineCheckpoint memory) {
    public static SavedState empty() {
        return new SavedState(Bookmarks.empty(), EngineCheckpoint.EMPTY);
    }
}
