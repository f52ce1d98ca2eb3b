package io.mongowatch.source.write;

import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.source.FakeTime;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplyTurnsTest {
    private final FakeTime time = new FakeTime();
    private final ReplyTurns turns = ReplyTurns.forOplog(time, new MemoryBudget(128 * MIB).replyBytes());
    private final List<Promise<Void>> started = new ArrayList<>();

    private void read() {
        turns.take(() -> {
            started.add(Promise.promise());
            return started.get(started.size() - 1).future();
        });
    }

    @Test
    void twoRepliesAreOnTheirWayAndAFailureFreesItsTurn() {
        IntStream.range(0, 6).forEach(shard -> read());
        assertThat(started).hasSize(2);
        started.get(0).fail("away");
        assertThat(started).hasSize(3);
    }

    @Test
    void frozenMembersHoldUpTheOthersOnlyBriefly() {
        IntStream.range(0, 6).forEach(shard -> read());
        time.advance(ofSeconds(2));
        assertThat(started).hasSize(4);
        started.get(0).complete();
        assertThat(started).hasSize(4);
    }

    @Test
    void clustersShareTheTurnsOfTheirProcessAndAFrozenOneGivesItsUp() {
        ReplyTurns shared = ReplyTurns.forFleet(time, 1);
        ReplyTurns other = ReplyTurns.forOplog(time, 0);
        turns.within(shared);
        other.within(shared);

        turns.take(() -> Promise.promise().future());
        Future<String> waiting = other.take(() -> Future.succeededFuture("read"));
        time.advance(Duration.ofSeconds(1));
        assertThat(waiting.isComplete()).isFalse();
        time.advance(Duration.ofSeconds(2));
        assertThat(waiting.result()).isEqualTo("read");
    }
}
