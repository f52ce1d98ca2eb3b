package io.mongowatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CandidateTest {
    private static Candidate agent(String cluster, String name, long since, boolean shares) {
        return new Candidate(cluster, name, new Identity(name, ""), since, false, shares);
    }

    @Test
    void twoAgentsOfAFleetAgreeOnEachClusterAndGetAboutHalf() {
        Random random = new Random(1);
        int ofTheJunior = 0;
        for (int i = 0; i < 200; i++) {
            String cluster = Long.toString(random.nextLong(), 36);
            Candidate senior = agent(cluster, "a:1", 1, true);
            Candidate junior = agent(cluster, "b:1", 2, true);
            boolean claims = junior.claims(List.of(senior));

            assertThat(junior.choose(true, List.of(senior)).watching()).isEqualTo(claims);
            assertThat(senior.choose(true, List.of(junior)).watching()).isEqualTo(!claims);
            assertThat(junior.choose(false, List.of(senior)).watching()).isFalse();
            ofTheJunior += claims ? 1 : 0;
        }
        assertThat(ofTheJunior).isBetween(80, 120);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "b"})
    void aSidecarThatIsWatchingKeepsItsCluster(String cluster) {
        Candidate sidecar = agent(cluster, "a:1", 1, false);
        Candidate fleet = agent(cluster, "b:1", 2, true);

        assertThat(fleet.claims(List.of(sidecar))).isFalse();
        assertThat(sidecar.choose(true, List.of(fleet)).watching()).isTrue();
    }
}
