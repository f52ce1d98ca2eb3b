package io.mongowatch.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.cluster.Privileges;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProberTest {
    private static final DocumentId DOCUMENT =
            new DocumentId(new Namespace("shop", "orders"), BsonKey.parse("{_id: 1}"));

    private final FakeCluster cluster = new FakeCluster().sharded("a");

    private ProbeOutcome ask(Probe probe) {
        cluster.ask(probe);
        cluster.time.advanceUntil(() -> !cluster.observed(ProbeOutcome.class).isEmpty());
        return cluster.observed(ProbeOutcome.class).get(0);
    }

    @Test
    void anAnswerComesWithItsOutcome() {
        cluster.router.on("$bsonSize").rows("{size: 1234}");
        assertThat(ask(new Probe.SizeDocument(DOCUMENT)).result()).isEqualTo(ProbeOutcome.Result.ANSWERED);
        assertThat(cluster.observed(Answer.DocumentSize.class))
                .extracting(Answer.DocumentSize::sizeBytes)
                .containsExactly(1234.0);
    }

    @ParameterizedTest
    @CsvSource({
        "50, FAILED, the query ran out of time on the server (error 50)",
        "-1, FAILED, no server is reachable",
        "13, REFUSED, missing grant: find on the databases"
    })
    void aProbeThatFailsSaysWhyAndGivesNoAnswer(int code, ProbeOutcome.Result result, String reason) {
        cluster.router.on("$bsonSize").fail(code);
        Probe probe = new Probe.SizeDocument(DOCUMENT);
        assertThat(ask(probe)).isEqualTo(new ProbeOutcome(probe, result, reason));
        assertThat(cluster.observed(Answer.class)).isEmpty();
    }

    @Test
    void aProbeThatTheLoginMayNotSendIsRefusedWithoutAskingTheServer() {
        cluster.granted(new Privileges(false, Set.of()));
        assertThat(ask(new Probe.SizeFields(DOCUMENT)).result()).isEqualTo(ProbeOutcome.Result.REFUSED);
        assertThat(cluster.router.received()).isEmpty();
    }

    @Test
    void aLogThatCouldNotBeSearchedIsNoProofThatNothingFailed() {
        ask(new Probe.FindFailedWrite(DOCUMENT.namespace(), "a", 0, 0));
        assertThat(cluster.observed(Answer.LogSearch.class))
                .extracting(Answer.LogSearch::complete)
                .containsExactly(false);
    }
}
