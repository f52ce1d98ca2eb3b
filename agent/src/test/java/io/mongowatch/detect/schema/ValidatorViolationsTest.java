package io.mongowatch.detect.schema;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ValidatorSample;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValidatorViolationsTest extends DetectorTable {
    private int violationsWhenHealthy;
    private int violationsWhenFaulty = 2;
    private double documents = 100;
    private String action = "error";
    private String level = "strict";
    private boolean validated = true;

    ValidatorViolationsTest() {
        super(ValidatorViolations::new, new Timing(25, 0, 45, 10, 61));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.catalog(Facts.ORDERS),
                    new CollectionStats(
                            rig.millis(), Facts.ORDERS, false, Map.of("a", Facts.part(MIB, documents, Facts.NO_WORK))));
        }
        if (rig.every(45) && documents >= 100) {
            ValidatorSample.Result result = new ValidatorSample.Result(
                    1000, faulty ? violationsWhenFaulty : violationsWhenHealthy, action, level);
            rig.emit(new ValidatorSample(Facts.ORDERS, validated ? Optional.of(result) : Optional.empty()));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "error | strict | WARNING | their next update fails with error 121.",
                "errorAndLog | strict | WARNING | their next update fails with error 121, and logs the whole document.",
                "warn | strict | WARNING | each update of one writes the whole document to the server's log.",
                "error | moderate | INFO | at level moderate their updates are not checked."
            })
    void itSaysWhatTheNextUpdateWillMeet(String onViolation, String checked, Severity severity, String outcome) {
        action = onViolation;
        level = checked;
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo("About 0.2% of shop.orders breaks its validator; " + outcome);
        assertThat(finding.severity()).isEqualTo(severity);
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "share",
                        "0.2%",
                        "sample_size",
                        "1,000",
                        "validation_action",
                        action,
                        "validation_level",
                        level));
        assertThat(rig.metric("validator_violation_ratio", "shop", "orders")).hasValue(0.002);
    }

    @Test
    void oneViolationOpensNoFindingButKeepsOne() {
        violationsWhenHealthy = 1;
        healthy(60);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        fire();
        healthy(120);
        assertThat(rig.evidence()).containsEntry("share", "0.1%");
    }

    @ParameterizedTest
    @CsvSource({"0, FINE", "1, FIRING"})
    void aThresholdOfZeroStillTakesOneViolation(int violations, CheckStatus.State state) {
        rig.set("min_share", 0);
        violationsWhenFaulty = violations;
        faulty(25);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void takingTheValidatorAwayEndsTheFinding() {
        fire();
        validated = false;
        faulty(61);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aSmallCollectionNeedsNoSampleButIsUnknownOnceItHasGrown() {
        documents = 99;
        faulty(25);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        documents = 100;
        faulty(5);
        assertThat(rig.status().reason()).isEqualTo("shop.orders: not reached yet");
    }
}
