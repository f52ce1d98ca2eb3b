package io.mongowatch.lab.incident;

import java.util.Locale;

/** A fault or a look-alike. A fault tells its context what to expect; whatever else is found is a false finding. */
public interface Scenario {
    /** Prepares its data, calls {@link ScenarioContext#ready}, and then acts. */
    void play(ScenarioContext context);

    default String title() {
        return getClass().getSimpleName().replaceAll("(?<=.)([A-Z])", " $1").toLowerCase(Locale.ROOT);
    }
}
