package io.mongowatch.engine.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Role;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Who was away, and what is left to look back over, through the real engine. */
class WatchLogTest {
    private final ScriptedEngine agent = new ScriptedEngine();

    private List<String> events() {
        return agent.engine().takeRecords().events().stream()
                .map(event -> event.kind().label() + ": " + event.summary())
                .toList();
    }

    private void outage(int seconds) {
        agent.blind("topology", "");
        agent.after(seconds - 1);
        agent.fine("topology", "");
        agent.after(10);
    }

    @Test
    void eachOutageIsAnEventOfItsOwnAndNoGap() {
        agent.after(10);
        outage(69);
        outage(20);
        assertThat(events())
                .containsExactly(
                        "outage: The database did not answer for 69 s.",
                        "outage: The database did not answer for 20 s.");
    }

    @Test
    void anOutageIsOnRecordWhileItLastsAndApartFromTheAgentsOwnAbsence() {
        agent.after(10);
        agent.blind("topology", "");
        agent.after(30);
        assertThat(events()).containsExactly("outage: The database did not answer for at least 30 s.");
        agent.skip(Duration.ofSeconds(49));
        agent.start(agent.engine().checkpoint(), Role.UNDECIDED);
        outage(21);
        assertThat(events())
                .containsExactly(
                        "gap: This agent did not watch for 50 s.", "outage: The database did not answer for 20 s.");
    }

    @Test
    void aFrozenDatabaseHasBeenAwaySinceItsLastAnswer() {
        Instant answered = agent.after(10).at();
        agent.silent.add("topology");
        assertThat(agent.after(30).basis().readAt()).isEqualTo(answered);
        assertThat(events()).containsExactly("outage: The database did not answer for at least 30 s.");
    }

    @Test
    void aStandbyRecordsNoOutage() {
        agent.engine().assume(ScriptedEngine.STANDBY);
        outage(30);
        assertThat(events()).isEmpty();
    }

    @Test
    void whatWasNotWatchedStaysUnreadOverRestartsUntilItIsSettled() {
        long start = agent.millis();
        agent.after(600);
        agent.skip(Duration.ofSeconds(3));
        agent.restart();
        agent.after(1);
        assertThat(agent.engine().unread())
                .containsExactly(new Watch.Span(0, start + 1000), new Watch.Span(start + 600_000, start + 604_000));
        agent.engine().settle(agent.engine().unread().get(1));
        assertThat(agent.engine().checkpoint().watch().unread()).containsExactly(new Watch.Span(0, start + 1000));
    }

    @Test
    void theWatchReachesBackToItsStartAndThenAsFarAsALookBackDid() {
        Instant start = agent.after(1).at();
        agent.after(600);
        agent.restart();
        assertThat(agent.after(1).watched().since()).isEqualTo(start);
        Instant reached = start.minusSeconds(7200);
        agent.engine()
                .remember(new PastReport(Instant.EPOCH, start, Map.of("a", reached), true, 0, List.of(), List.of()));
        assertThat(agent.after(1).watched().since()).isEqualTo(reached);
        assertThat(agent.engine().takeRecords().events())
                .extracting(ClusterEvent::kind)
                .contains(ClusterEvent.Kind.LOOK_BACK);
    }
}
