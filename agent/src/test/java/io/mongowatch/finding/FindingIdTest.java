package io.mongowatch.finding;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.BsonKey;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Users mute by id, and the history is keyed by it. These ids come from released agents, and must never change. */
class FindingIdTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            be37ef50 | document_growth      | forum_gkq.events  | {_id: {$oid: '650000000000000000000011'}} |
            f039d211 | large_document       | shop_yer.labels   | {_id: 17}                                 |
            0dff4399 | jumbo_chunk          | forum_k7h.posts   | {orders: 'pending'}                       |
            8c44b88e | hot_shard            | school_7ap.scores |                                           |
            68da1864 | data_imbalance       | forum_k7h.posts   |                                           | bytes
            eb598060 | history_store_growth |                   |                                           | shard2
            """)
    void anIdFollowsFromItsKindAndPartsAlone(
            String id, String kind, @Nullable String namespace, @Nullable String key, @Nullable String word) {
        List<Object> parts = new ArrayList<>();
        if (namespace != null) {
            parts.add(Namespace.parse(namespace));
        }
        if (key != null) {
            parts.add(BsonKey.parse(key));
        }
        if (word != null) {
            parts.add(word);
        }
        assertThat(new FindingId(kind, parts).text()).isEqualTo(id);
    }
}
