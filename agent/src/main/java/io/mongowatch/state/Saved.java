package io.mongowatch.state;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Memory;

/** The content of the state file. */
public record Saved(Bookmarks bookmarks, Memory memory) {
    public static Saved empty() {
        return new Saved(Bookmarks.empty(), Memory.EMPTY);
    }
}
