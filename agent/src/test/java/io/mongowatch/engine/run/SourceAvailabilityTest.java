package io.mongowatch.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.WriteBatch;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceAvailabilityTest {
    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("k", DetectorSpec.Scope.SHARD).build());

    private CheckStatus streamAfter(int seconds) {
        return agent.after(seconds).sources().get(2);
    }

    @Test
    void aDetectorWarmsUpAtTheStartAndAfterBlindness() {
        assertThat(agent.stateAfter(5)).isEqualTo(CheckStatus.State.WARMING);
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        agent.blind("stream", "a");
        assertThat(agent.statusAfter(1))
                .extracting(CheckStatus::state, CheckStatus::reason)
                .containsExactly(CheckStatus.State.BLIND, "stream: away (a)");
        assertThat(agent.series("collector_success"))
                .containsEntry("stream", 0.0)
                .containsEntry("members", 1.0);
        assertThat(agent.series("collector_duration_seconds")).containsEntry("members", 0.25);
        agent.fine("stream", "a");
        assertThat(agent.stateAfter(5)).isEqualTo(CheckStatus.State.WARMING);
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aSourceThatIsNotNeededBlindsNothing() {
        agent.blind("members", "a");
        assertThat(agent.stateAfter(6)).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aSourceThatIsBlindWithoutAReasonIsStillBlind() {
        agent.health("stream", "a", SourceHealth.State.BLIND, "");
        assertThat(agent.statusAfter(10).reason()).isEqualTo("stream: cannot be read (a)");
    }

    @Test
    void aSourceThatNeverReportsIsBlindAfterHalfAMinute() {
        agent.silent.add("stream");
        assertThat(agent.stateAfter(29)).isEqualTo(CheckStatus.State.WARMING);
        assertThat(agent.series("collector_success")).doesNotContainKey("stream");
        assertThat(agent.statusAfter(1).reason()).isEqualTo("stream: not read yet");
    }

    @Test
    void aSourceThatFallsSilentIsBlindOnceItsWordRunsOut() {
        agent.after(10);
        agent.silent.add("stream");
        assertThat(agent.stateAfter(10)).isEqualTo(CheckStatus.State.FINE);
        assertThat(agent.statusAfter(1).reason()).isEqualTo("stream: no answer in time (a, b)");
    }

    @ParameterizedTest
    @CsvSource({"60, FINE, ''", "61, BLIND, more than a minute behind (b)"})
    void aStreamFarBehindIsBlind(double lag, CheckStatus.State state, String reason) {
        agent.emit(new WriteBatch("b", "b", List.of(), agent.millis(), lag, 1));
        assertThat(streamAfter(1)).isEqualTo(new CheckStatus("stream", state, reason));
    }

    @Test
    void aGapWarmsTheStreamsReadersUpAgain() {
        agent.after(10);
        agent.emit(new Gap("a", Gap.Reason.HISTORY_LOST), new Gap("b", Gap.Reason.HISTORY_LOST));
        assertThat(agent.stateAfter(4)).isEqualTo(CheckStatus.State.WARMING);
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        assertThat(agent.series("stream_gaps_total"))
                .containsEntry("history_lost", 2.0)
                .containsEntry("takeover", 0.0);
    }

    @Test
    void aPartThatIsGoneIsForgotten() {
        agent.emit(Facts.batch(agent.millis(), "b", List.of()));
        agent.blind("stream", "b");
        agent.after(10);
        agent.health("stream", "b", SourceHealth.State.GONE, "");
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        assertThat(agent.after(1).streams()).isEmpty();
    }

    @Test
    void aDetectorDoesNotApplyOnlyIfNoPartOfItsSourceDoes() {
        agent.fires("k", new ShardId("a"), Severity.WARNING);
        agent.health("stream", "a", SourceHealth.State.NOT_APPLICABLE, "standalone");
        assertThat(agent.stateAfter(10)).isEqualTo(CheckStatus.State.FIRING);
        agent.health("stream", "b", SourceHealth.State.NOT_APPLICABLE, "standalone");
        assertThat(agent.statusAfter(15))
                .isEqualTo(new CheckStatus("k", CheckStatus.State.NOT_APPLICABLE, "standalone"));
    }

    @ParameterizedTest
    @CsvSource({"a, 1", "a/shop, 1", "merged, 1", "merged/shop, 1", "'', 1", "ab, 0", "b, 0"})
    void aPartBlindsOnlyTheShardThatItIsNamedFor(String part, int open) {
        agent.fires("k", new ShardId("a"), Severity.WARNING);
        agent.after(10);
        agent.says("k", new ShardId("a"), Verdict.CLEAR);
        agent.blind("stream", part);
        assertThat(agent.after(20).findings()).hasSize(open);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"5 | away (s0, s1, s2, s3, s4)", "100 | away (s0, s1, s10, s11, s12 and more)"})
    void manyShardsShareOneSentence(int shards, String reason) {
        IntStream.range(0, shards).forEach(i -> agent.blind("stream", "s" + i));
        assertThat(streamAfter(1).reason()).isEqualTo(reason);
    }

    @Test
    void aLimitOfASourceGoesWithTheVerdict() {
        agent.health("stream", "a", SourceHealth.State.FINE, "sampled");
        agent.health("topology", "", SourceHealth.State.FINE, "one router");
        assertThat(agent.statusAfter(6))
                .isEqualTo(new CheckStatus("k", CheckStatus.State.FINE, "one router; sampled (a)"));
    }
}
