package io.mongowatch.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.output.api.CollectionQuery;
import io.vertx.core.MultiMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CollectionsRouteTest {
    @Test
    void byDefaultItGivesTheLargestFirst() {
        assertThat(CollectionsRoute.query(MultiMap.caseInsensitiveMultiMap()))
                .isEqualTo(new CollectionQuery("", "", CollectionQuery.Order.SIZE_BYTES, 0, CollectionQuery.MAX_LIMIT));
    }

    @ParameterizedTest
    @CsvSource({"sort, colour", "limit, 5001", "limit, -1", "offset, 99999999999", "offset, ''"})
    void aBadParameterIsNamed(String name, String value) {
        assertThatThrownBy(() -> CollectionsRoute.query(
                        MultiMap.caseInsensitiveMultiMap().add(name, value)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith(name + " must be");
    }
}
