package io.mongowatch.detect.member;

import static io.mongowatch.detect.member.Replies.PRIMARY;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.Leadership;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ElectionStormTest extends DetectorTable {
    private long term = 7;
    private String reason = "electionTimeout";
    private int faultySeconds;

    ElectionStormTest() {
        super(ElectionStorm::new, new Timing(5, 30, 45, 200, 330));
    }

    @Override
    protected void play(boolean faulty) {
        term += faulty && ++faultySeconds % 12 == 0 ? 1 : 0;
        rig.emit(Facts.replicaSet("a"), new Leadership(rig.millis(), new ShardId("a"), term, "a:1", reason));
    }

    private void elect(String why, int terms, int thenSeconds) {
        reason = why;
        term += terms;
        healthy(thenSeconds);
    }

    @Test
    void itCountsTheElectionsByReason() {
        healthy(5);
        elect("electionTimeout", 1, 18);
        elect("priorityTakeover", 1, 18);
        elect("electionTimeout", 1, 1);
        assertThat(rig.finding().summary())
                .isEqualTo("a has held 3 elections in about 36 s, most for the reason primary lost; its primary is "
                        + "now a:1.");
        assertThat(rig.evidence().get("reasons")).contains("primary_lost", "priority_takeover");
        assertThat(rig.snapshot().findings().get(0).alerting().on()).isTrue();
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        assertThat(rig.metric("election_term", "a")).hasValue(10);

        faulty(36);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.finding().course().alerts().isForEvents()).isFalse();
    }

    @Test
    void oneFailoverWithSplitVotesAndATakeoverIsNoStorm() {
        healthy(5);
        elect("electionTimeout", 3, 30);
        elect("priorityTakeover", 1, 30);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void handoversBetweenTwoPollsAllCount() {
        healthy(5);
        elect("stepUpRequestSkipDryRun", 3, 1);
        assertThat(rig.finding().remedy()).contains("step down");
    }

    @ParameterizedTest
    @CsvSource({
        "stepUpRequestSkipDryRun, true, false",
        "stepUpRequestSkipDryRun, false, true",
        "electionTimeout, true, true"
    })
    void restartsExcuseOnlyOrderlyHandovers(String why, boolean restarted, boolean fires) {
        healthy(5);
        for (int member = 0; member < 3; member++) {
            elect(why, 1, 15);
            rig.emit(new CounterReset(PRIMARY, restarted));
            elect("priorityTakeover", 1, 15);
        }
        assertThat(rig.findings()).hasSize(fires ? 1 : 0);
    }

    @ParameterizedTest
    @CsvSource({"480, true", "900, false"})
    void aSlowStormIsFoundWithinTheHour(int secondsApart, boolean fires) {
        healthy(5);
        for (int i = 0; i < 5; i++) {
            elect("electionTimeout", 1, secondsApart);
        }
        elect("electionTimeout", 1, 1);
        assertThat(rig.findings()).hasSize(fires ? 1 : 0);
    }

    @Test
    void termsThatWentByUnseenAreNotCounted() {
        healthy(5);
        rig.skip(3600);
        elect("stepUpRequest", 10, 5);
        assertThat(rig.findings()).isEmpty();
    }
}
