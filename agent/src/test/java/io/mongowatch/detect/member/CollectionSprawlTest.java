package io.mongowatch.detect.member;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CollectionSprawlTest extends DetectorTable {
    private double countWhenHealthy = 949;
    private OptionalDouble countWhenFaulty = OptionalDouble.of(1000);
    private OptionalDouble files = OptionalDouble.of(2000);
    private double connections = 100;
    private OptionalDouble limit = OptionalDouble.of(10_000);

    CollectionSprawlTest() {
        super(CollectionSprawl::new, new Timing(10, 0, 1, 10, 22));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.roster(Replies.PRIMARY, Replies.SECONDARY),
                    Facts.catalog(Facts.ORDERS, new Namespace("tenants", "t1"), new Namespace("tenants", "t2")),
                    new HostLimits(Replies.PRIMARY, Replies.NONE, limit),
                    status(Replies.PRIMARY, faulty ? countWhenFaulty : OptionalDouble.of(countWhenHealthy)),
                    status(Replies.SECONDARY, OptionalDouble.of(5000)));
        }
    }

    private MemberStatus status(MemberId member, OptionalDouble collections) {
        return Replies.files(
                rig.millis(),
                member,
                new MemberStatus.Files(collections, OptionalDouble.of(3000), files, OptionalDouble.of(4)),
                connections);
    }

    @Test
    void itNamesThePrimaryAndTheLargestDatabase() {
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo("a:1 holds 1,000 collections in 2,000 open files.");
        assertThat(List.of(finding.id(), finding.culprit()))
                .containsExactly(rig.spec().id("a").text(), "tenants");
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "member",
                        "a:1",
                        "largest_database",
                        "tenants",
                        "collections",
                        "1,000",
                        "data_handles",
                        "3,000",
                        "open_files",
                        "2,100",
                        "open_files_limit",
                        "10,000",
                        "checkpoint_seconds",
                        "4 s"));
        assertThat(rig.metric("member_collections", "a", "a:2")).hasValue(5000);
        assertThat(rig.metric("member_open_files_ratio", "a", "a:1")).hasValue(0.21);
        assertThat(rig.metric("checkpoint_seconds", "a", "a:1")).hasValue(4);
    }

    @ParameterizedTest
    @CsvSource({
        "999, 6899, 100,",
        "999, 6900, 100, WARNING",
        "999, 8899, 100, WARNING",
        "999, 8900, 100, CRITICAL",
        "999, 4500, 4500,",
        "999, 4501, 4499, CRITICAL",
        "1000, 4500, 4500, WARNING"
    })
    void theFileLimitCountsOnlyIfDataFilesTakeMostOfIt(double count, double open, double connected, Severity severity) {
        countWhenFaulty = OptionalDouble.of(count);
        files = OptionalDouble.of(open);
        connections = connected;
        faulty(10);
        assertThat(rig.findings())
                .extracting(Diagnosis::severity)
                .isEqualTo(Stream.ofNullable(severity).toList());
    }

    @ParameterizedTest
    @CsvSource({"950, 2000, 1", "949, 6551, 1", "949, 6549, 0"})
    void itClearsATwentiethLower(double count, double open, int findings) {
        files = OptionalDouble.of(7000);
        faulty(10);
        assertThat(rig.finding().summary()).endsWith(", and has used 71% of its open-file limit.");
        countWhenHealthy = count;
        files = OptionalDouble.of(open);
        healthy(60);
        assertThat(rig.findings()).hasSize(findings);
    }

    @ParameterizedTest
    @CsvSource({"true, 500, FINE", "false, 500, FINE", "true, 2000, PARTIAL", "false, 2000, PARTIAL"})
    void whereTheServerReportsNoLimitOnlyTheCountFiresAndManyFilesAreNotCalledFine(
            boolean zero, double open, CheckStatus.State state) {
        limit = zero ? OptionalDouble.of(0) : Replies.NONE;
        files = OptionalDouble.of(open);
        healthy(10);
        assertThat(rig.state()).isEqualTo(state);
        faulty(10);
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        healthy(30);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aReplyWithoutItsWiredTigerFiguresIsBlind() {
        files = Replies.NONE;
        healthy(10);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
        assertThat(rig.status().reason()).isEqualTo("a: its primary does not report its open files");
        faulty(1);
        assertThat(rig.finding().summary()).isEqualTo("a:1 holds 1,000 collections.");
        assertThat(rig.status().isBlind()).isTrue();
    }

    @Test
    void aReplyWithoutItsCountIsBlind() {
        countWhenFaulty = Replies.NONE;
        faulty(10);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
    }

    @Test
    void losingSightOfTheLimitDoesNotEndThePage() {
        files = OptionalDouble.of(9500);
        faulty(10);
        rig.lose(HostLimits.class, Rig.Loss.FAILING);
        faulty(120);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }
}
