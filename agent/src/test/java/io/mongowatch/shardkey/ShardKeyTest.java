package io.mongowatch.shardkey;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.config.ConfigException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardKeyTest {
    @ParameterizedTest
    @ValueSource(strings = {"{t: 1, \"u.id\": \"hashed\"}", " { 't':1.0,'u.id' : 'hashed', } ", "{t:1,u.id:Hashed}"})
    void aKeyReadsTheSameHoweverItIsTyped(String typed) {
        assertThat(ShardKey.parse(typed)).isEqualTo(new ShardKey(List.of("t", "u.id"), "u.id"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "t",
                "{}",
                "{t: -1}",
                "{t: 1, t: 1}",
                "{a: 'hashed', b: 'hashed'}",
                "{$a: 1}",
                "{a..b: 1}",
                "{a: 1 b: 1}"
            })
    void aMalformedKeyIsRefused(String typed) {
        assertThatThrownBy(() -> ShardKey.parse(typed))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("is not a shard key");
    }
}
