package io.mongowatch.parse.sharding;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.regex.Pattern;

/** One document of {@code config.changelog}. */
public record ChangelogEntry(Reply entry) {
    /** An entry's id holds its writer's local time, between the host and an object id. */
    private static final Pattern OFFSET_IN_ID = Pattern.compile("T[\\d:.]+(Z|[+-]\\d\\d:?\\d\\d)-\\p{XDigit}{24}$");

    public String id() {
        return entry.text("_id");
    }

    /** The shard that wrote it, or {@code config}. */
    public String writer() {
        return entry.text("shard");
    }

    /** On its writer's clock. */
    public long serverMillis() {
        return entry.millis("time");
    }

    /** The time zone of its writer. */
    public Optional<ZoneOffset> offset() {
        return OFFSET_IN_ID.matcher(id()).results().findFirst().map(found -> ZoneOffset.of(found.group(1)));
    }

    public Namespace namespace() {
        return Namespace.parse(entry.text("ns"));
    }

    /** The migration that it ends. A failure writes up to three entries, of which moveChunk.error is always one. */
    public Optional<BalancerStatus.Migration> migration(long atMillis) {
        boolean failed = is("moveChunk.error");
        if (!failed && !is("moveChunk.commit")) {
            return Optional.empty();
        }
        Reply details = entry.child("details");
        return Optional.of(new BalancerStatus.Migration(
                atMillis,
                namespace(),
                BsonKey.of(details.child("min").bson()),
                details.text("from"),
                details.text("to"),
                failed,
                details.numberOr(0, "counts", "clonedBytes")));
    }

    /** Whether it says that a reshard has entered this state. */
    public boolean reshardEnters(String state) {
        return is("resharding.coordinator.transition")
                && entry.text("details", "newState").equals(state);
    }

    private boolean is(String what) {
        return entry.text("what").equals(what);
    }
}
