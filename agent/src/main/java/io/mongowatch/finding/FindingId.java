package io.mongowatch.finding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.Key;
import java.util.List;
import java.util.UUID;

/**
 * What tells a finding from all others.
 *
 * @param parts the names and keys that set it apart from others of its kind. Users mute by id, so they must not change.
 */
public record FindingId(String kind, List<Object> parts) {
    /** The id that users see. It is the same on every agent, and after a restart. */
    public String text() {
        String identity = kind
                + parts.stream()
                        .map(part -> "\0" + (part instanceof Key key ? key.json() : part))
                        .collect(joining());
        return UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString().substring(0, 8);
    }
}
