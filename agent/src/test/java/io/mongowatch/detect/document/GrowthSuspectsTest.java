package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.source.BsonKey;
import java.util.List;
import org.junit.jupiter.api.Test;

class GrowthSuspectsTest {
    private static final Namespace CALM = new Namespace("shop", "calm");
    private final GrowthSuspects suspects = new GrowthSuspects();

    private void update(Namespace namespace, int id) {
        suspects.written(
                new Write(
                        0,
                        namespace,
                        Write.Op.UPDATE,
                        BsonKey.parse("{_id: " + id + "}"),
                        1,
                        10,
                        List.of("n"),
                        "n",
                        10),
                MIB,
                0);
    }

    @Test
    void aFloodDoesNotMakeAnotherCollectionForgetItsDocument() {
        for (int round = 0; round < 3; round++) {
            update(CALM, 1);
            for (int id = 0; id < 25_000; id++) {
                update(new Namespace("shop", "flood"), round * 25_000 + id);
            }
        }
        assertThat(suspects.take(10)).containsExactly(new DocumentId(CALM, BsonKey.parse("{_id: 1}")));
    }
}
