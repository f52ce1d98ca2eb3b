package io.mongowatch.mongo;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one server has refused. Each refusal is a line in its log, so it is remembered instead of provoked again. Asking
 * what the login may do leaves no such line, so the agent does that now and then, and forgets the refusals as soon as
 * the answer changes.
 */
final class Refusals {
    static final Duration PAUSE = ofMinutes(10);
    static final Duration GRANTS_CHECK = ofSeconds(15);

    boolean byAtlas;

    private final Clock clock;
    private final Duration loginPause;
    private final Map<String, Refusal> commands = new BoundedMap<>(1000);
    private @Nullable Refusal login;
    private @Nullable Set<Object> grants;
    private long grantsDueMillis;

    private record Refusal(ServerError error, long untilMillis) {}

    Refusals(Clock clock, Duration loginPause) {
        this.clock = clock;
        this.loginPause = loginPause;
    }

    /** The error that a kind of command would get, if that is known. */
    Optional<ServerError> of(String kind) {
        return Stream.of(login, commands.get(kind))
                .filter(this::stands)
                .map(refusal -> requireNonNull(refusal).error())
                .findFirst();
    }

    private boolean stands(@Nullable Refusal refusal) {
        return refusal != null && clock.millis() < refusal.untilMillis();
    }

    void note(String kind, ServerError error) {
        byAtlas |= error.code() == ServerError.ATLAS_REFUSAL;
        if (error.code() == ServerError.AUTHENTICATION_FAILED) {
            login = new Refusal(error, clock.millis() + loginPause.toMillis());
        } else if (error.isRefusal()) {
            commands.put(kind, new Refusal(error, clock.millis() + PAUSE.toMillis()));
        }
    }

    /** Says, once in a while, that the grants should be read now. */
    boolean takeGrantsTurn() {
        boolean due = !stands(login) && clock.millis() >= grantsDueMillis;
        grantsDueMillis = due ? clock.millis() + GRANTS_CHECK.toMillis() : grantsDueMillis;
        return due;
    }

    void grantsRead(Set<Object> held) {
        if (grants != null && !grants.equals(held)) {
            commands.clear();
        }
        grants = held;
    }

    /** When a new login or grant would next be noticed; empty if nothing is refused. */
    OptionalLong nextTryMillis() {
        if (stands(login)) {
            return OptionalLong.of(requireNonNull(login).untilMillis());
        }
        return grantsDueMillis > clock.millis() && commands.values().stream().anyMatch(this::stands)
                ? OptionalLong.of(grantsDueMillis)
                : OptionalLong.empty();
    }
}
