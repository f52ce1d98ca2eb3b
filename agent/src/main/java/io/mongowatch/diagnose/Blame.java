package io.mongowatch.diagnose;

import io.mongowatch.model.load.Activity;
import java.util.Optional;

/**
 * A cause, and the work behind it.
 *
 * @param culprit empty if no one application or job is to blame
 * @param share the culprit's application's part of the member's running time
 */
public record Blame(Cause cause, Optional<Activity> culprit, double share) {
    public static Blame on(Cause cause) {
        return new Blame(cause, Optional.empty(), 0);
    }

    public String appName() {
        return culprit.map(Activity::appName).orElse("");
    }
}
