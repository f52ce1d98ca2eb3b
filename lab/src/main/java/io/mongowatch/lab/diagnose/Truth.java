package io.mongowatch.lab.diagnose;

import io.vertx.core.json.JsonObject;

/**
 * The right diagnosis of one fault.
 *
 * @param bottleneck a pattern, which has alternatives only where the fault really exhausts several things
 * @param cause a pattern
 * @param culprit the application's name; empty if none is to blame
 */
record Truth(String bottleneck, String cause, String culprit) {
    /** The prefix is empty for a finding's first explanation, and {@code second_} for the next. */
    boolean isToldBy(JsonObject evidence, String prefix) {
        return evidence.getString(prefix + "bottleneck", "").matches(bottleneck)
                && evidence.getString(prefix + "cause", "").matches(cause)
                && evidence.getString(prefix + "app_name", "").equals(culprit);
    }

    @Override
    public String toString() {
        return bottleneck + ", " + cause + (culprit.isEmpty() ? "" : ", " + culprit);
    }
}
