package io.mongowatch.model.collection;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MapCollectionsTest {
    @ParameterizedTest
    @CsvSource({"inboxes, alice_smith.3, *", "inboxes, '', ''", "orders, cart.items, cart"})
    void noNameIsSaidOfACollectionThatHoldsAMap(String collection, String path, String said) {
        MapCollections maps = new MapCollections();
        maps.add(new Namespace("shop", "inboxes"));
        assertThat(maps.sayable(new Namespace("shop", collection), path)).isEqualTo(said);
    }
}
