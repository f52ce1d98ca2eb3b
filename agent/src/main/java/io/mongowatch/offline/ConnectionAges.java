package io.mongowatch.offline;

import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.FirstConnections;
import java.util.HashMap;
import java.util.Map;

/** Collects when the connections that ran each logged activity were opened. Past its limit it learns of no new ones. */
final class ConnectionAges {
    private static final long MAX_BYTES = 8 << 20;

    private final Map<Activity, Long> own = new HashMap<>();
    private final Map<Activity, Long> maybeARouters = new HashMap<>();
    private long bytes;

    void ranOnItsOwn(Activity activity, long openedMillis) {
        note(own, activity, openedMillis);
    }

    /** Nothing says whose a connection is that was opened before a member's log begins. */
    void ranOnAnUnknown(Activity activity, long logBeginMillis) {
        note(maybeARouters, activity, logBeginMillis);
    }

    private void note(Map<Activity, Long> oldest, Activity activity, long millis) {
        boolean known = oldest.containsKey(activity);
        if (known || bytes < MAX_BYTES) {
            bytes += known ? 0 : activity.sizeBytes();
            oldest.merge(activity, millis, Math::min);
        }
    }

    FirstConnections first(boolean sharded) {
        Map<Activity, Long> first = new HashMap<>(own);
        if (!sharded) {
            maybeARouters.forEach((activity, millis) -> first.merge(activity, millis, Math::min));
        }
        return new FirstConnections(first);
    }
}
