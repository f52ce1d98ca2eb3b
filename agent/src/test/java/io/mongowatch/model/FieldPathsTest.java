package io.mongowatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.collection.MapCollection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FieldPathsTest {
    @ParameterizedTest
    @CsvSource({
        "body.subscribers.items, body.subscribers.items",
        "threads.1.list, threads",
        "seen.user4711.log, seen",
        "seen.a@b.c, seen",
        "v2.line1.x, v2.line1.x",
        "byDay.d2026_01, byDay",
        "my-field.x, ''",
        "$a.b, ''",
        "'', ''"
    })
    void onlyWhatLooksLikeAFieldsNameIsPlain(String path, String plain) {
        assertThat(FieldPaths.plainPrefix(path)).isEqualTo(plain);
    }

    @ParameterizedTest
    @CsvSource({
        "inbox.alice_smith, inbox",
        "address2.city, address2",
        "größe, größe",
        "alice@example.com, *",
        "user4711.log, *",
        "2026-01-01, *",
        "Alice Smith, *",
        "65a0c0ffee65a0c0ffee0001, *",
        "*, *",
        "'', ''"
    })
    void onlyAFirstSegmentThatLooksLikeANameIsSaid(String path, String said) {
        assertThat(FieldPaths.sayable(path)).isEqualTo(said);
    }

    @ParameterizedTest
    @CsvSource({"_id_", "user_id_1_created_-1", "a_1_b_1_c_1_d_hashed", "by_owner"})
    void anIndexNameOfPlainFieldsIsSaidWhole(String name) {
        assertThat(FieldPaths.sayableIndex(name)).isEqualTo(name);
    }

    @ParameterizedTest
    @CsvSource({"seen.bob_jones_1, seen.ann_jones_1", "a_1_seen.bob_1, a_1_seen.ann_1", "bob@example_1, ann@example_1"})
    void indexNamesWithKeysAreHiddenAndStillToldApart(String first, String second) {
        String said = FieldPaths.sayableIndex(first);
        assertThat(said).doesNotContain("bob").isNotEqualTo(FieldPaths.sayableIndex(second));
        assertThat(FieldPaths.sayableIndex(said)).isEqualTo(said);
    }

    @Test
    void aNameWithADotStaysOneSegment() {
        String path = FieldPaths.segment("alice.smith@example.com") + ".items";
        assertThat(FieldPaths.sayable(path)).isEqualTo("*");
        assertThat(FieldPaths.isAddressable(path)).isFalse();
        assertThat(FieldPaths.isAddressable("posts.1.comments")).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"inboxes, alice_smith.3, *", "inboxes, '', ''", "orders, cart.items, cart"})
    void noNameIsSaidOfACollectionThatHoldsAMap(String collection, String path, String said) {
        Inventory full = new Inventory(new MemoryBudget(0));
        full.update(new MapCollection(new Namespace("shop", "inboxes")));
        assertThat(FieldPaths.sayable(full, new Namespace("shop", collection), path))
                .isEqualTo(said);
    }
}
