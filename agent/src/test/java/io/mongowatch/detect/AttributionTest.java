package io.mongowatch.detect;

import static io.mongowatch.detect.Facts.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AttributionTest {
    private final Rig rig = new Rig(GrowingReplies::new, probe -> null);

    private static final class GrowingReplies extends Detector {
        static final DetectorSpec SPEC = DetectorSpec.of("replies", "Replies", DetectorSpec.Scope.COLLECTION)
                .blames((finding, shape) -> shape.mayUpdate("replies"))
                .build();

        GrowingReplies() {
            super(SPEC);
        }

        @Override
        public void assess(Assessment assessment) {
            assessment.judge(
                    ORDERS,
                    Verdict.firing(SPEC.diagnose(SPEC.id(), Severity.WARNING)
                            .in(ORDERS)
                            .culprit("replies")
                            .confirmedBy(Confirm.of("1"))));
        }
    }

    private TopShapes.Use update(String app, String field, double seconds) {
        Shape shape = new Shape(
                ORDERS,
                Shape.Verb.UPDATE,
                "update {_id: ?} of " + field,
                List.of("_id"),
                List.of(),
                List.of(),
                true,
                List.of(field));
        return new TopShapes.Use(
                shape,
                Plan.UNKNOWN,
                app,
                "forum@admin",
                3 * seconds,
                seconds,
                1,
                0,
                TopShapes.Logged.NONE,
                rig.millis());
    }

    private void see(int seconds, TopShapes.Use... uses) {
        rig.run(seconds, () -> rig.emit(Facts.replicaSet("a"), new TopShapes(List.of(uses))));
    }

    @Test
    void theWriterOfTheFieldIsNamedAndNotTheBusiestOne() {
        see(1, update("counter", "views", 50), update("forum", "replies", 1));
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "app_name", "forum", "user", "forum@admin", "query_shape", "update {_id: ?} of replies"));
        assertThat(rig.asked(Probe.SampleOperations.class)).isEmpty();
    }

    @Test
    void theNameOutlastsAPauseAndARestart() {
        see(1, update("forum", "replies", 1));
        see(300);
        rig.restart();
        see(5);
        assertThat(rig.evidence()).containsEntry("app_name", "forum").doesNotContainKey("note");
    }

    @Test
    void withNothingCaughtItSaysWhatWouldShowItAndSamplesMore() {
        see(12);
        assertThat(rig.evidence()).containsOnlyKeys("note");
        assertThat(rig.asked(Probe.SampleOperations.class)).hasSize(3);
    }

    @Test
    void ofTwoThatDoAsMuchNeitherIsBlamed() {
        see(1, update("forum", "replies", 3), update("import", "replies", 2));
        assertThat(rig.evidence().get("note")).contains("several");
    }

    @Test
    void anApplicationWithoutANameStillHasItsShape() {
        see(1, update("", "replies", 1));
        assertThat(rig.evidence()).containsOnlyKeys("user", "query_shape", "note");
    }

    @Test
    void oneThatIsCaughtOnceIsBlamedOnlyIfItNamesTheField() {
        Shape replace =
                new Shape(ORDERS, Shape.Verb.UPDATE, "update {}", List.of(), List.of(), List.of(), false, List.of());
        see(1, new TopShapes.Use(replace, Plan.UNKNOWN, "forum", "", 1, 1, 1, 0, TopShapes.Logged.NONE, rig.millis()));
        assertThat(rig.evidence()).containsOnlyKeys("note");
        see(1, update("forum", "replies", 1 / 3.0));
        assertThat(rig.evidence()).containsEntry("app_name", "forum");
    }

    private void write(long login, String field, int bytes) {
        Writer writer = login == 0 ? Writer.SESSIONLESS : new Writer(Writer.Kind.RETRYABLE, login);
        Write write = new Write(
                rig.millis(),
                ORDERS,
                Write.Op.UPDATE,
                Facts.key("{_id: 1}"),
                1,
                bytes,
                List.of(field),
                field,
                bytes,
                writer,
                bytes);
        rig.emit(
                new KnownLogins(Map.of(
                        1L, new KnownLogins.Login("web@admin", "web"), 2L, new KnownLogins.Login("shared@admin", ""))),
                Facts.batch(rig.millis(), "a", List.of(write)));
    }

    @Test
    void theOplogNamesAWriterThatIsNeverCaughtAndTheNameOutlastsAPause() {
        write(2, "views", 90_000);
        write(1, "replies", 300);
        see(1);
        assertThat(rig.evidence()).isEqualTo(Map.of("app_name", "web", "user", "web@admin"));
        see(300);
        write(2, "views", 300);
        see(1);
        assertThat(rig.evidence()).isEqualTo(Map.of("app_name", "web", "user", "web@admin"));
    }

    @Test
    void aSharedLoginNamesNoApplicationAndABystanderThatWasCaughtIsNotBlamed() {
        write(2, "replies", 300);
        see(1, update("forum", "replies", 1));
        assertThat(rig.evidence()).containsOnlyKeys("user", "note").containsEntry("user", "shared@admin");
    }

    @Test
    void writesWithoutASessionAreNotPutDownToAnother() {
        write(0, "replies", 900);
        write(1, "replies", 300);
        see(1);
        assertThat(rig.evidence()).containsOnlyKeys("note");
    }
}
