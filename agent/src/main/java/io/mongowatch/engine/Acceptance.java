package io.mongowatch.engine;

import io.mongowatch.model.Severity;
import java.util.OptionalDouble;

/**
 * How bad a finding was when a mute with {@code until: worse} first hid it.
 *
 * @param mute the mute's own id, which changes when it is edited
 * @param worseEpisode the episode in which it got worse, or empty
 */
public record Acceptance(String findingId, String mute, Severity severity, OptionalDouble size, String worseEpisode) {}
