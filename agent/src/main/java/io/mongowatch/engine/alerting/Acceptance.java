package io.mongowatch.engine.alerting;

import java.util.List;

/**
 * How bad a finding was when a mute first hid it.
 *
 * @param mutes the ids of the mutes that match it; one changes when its mute is edited
 * @param worseEpisode the episode in which it got worse, or empty
 */
public record Acceptance(String findingId, List<String> mutes, Gravity gravity, String worseEpisode) {}
