package io.mongowatch.mongo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoInternalException;
import com.mongodb.MongoTimeoutException;
import io.mongowatch.config.ConfigException;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UriOptionsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "|| ",
                "?compressors=zstd,zlib|?compressors=zlib|the compressor zstd",
                "?Compressors=snappy%2Czstd&tls=true|?tls=true|the compressor snappy,the compressor zstd",
                "?retryWrites=true&w=majority&appName=web||retryWrites,w,appName",
                "?timeoutMS=5;socketTimeoutMS=1&readPreference=secondary&readPreferenceTags=a:b&"
                        + "|?readPreference=secondary&readPreferenceTags=a:b|timeoutMS,socketTimeoutMS",
                "?authMechanism=MONGODB-AWS&authSource=%24external&replicaSet=rs"
                        + "|?authMechanism=MONGODB-AWS&authSource=%24external&replicaSet=rs|",
                "?half-a-password|?half-a-password|"
            })
    void whatWouldHarmOrMeanNothingIsTakenOutAndNamed(String pasted, String kept, String ignored) {
        UriOptions options = UriOptions.of("mongodb://h/" + Objects.toString(pasted, ""));
        assertThat(options.uri()).isEqualTo("mongodb://h/" + Objects.toString(kept, ""));
        assertThat(String.join(",", options.ignored())).isEqualTo(Objects.toString(ignored, ""));
    }

    @ParameterizedTest
    @CsvSource({"proxyHost=secret&proxyPort=1080", "tls=true;PROXYHOST=secret", "proxyPassword=secret"})
    void aProxyIsRefusedRatherThanBypassed(String options) {
        assertThatThrownBy(() -> UriOptions.of("mongodb://h/?" + options))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("SOCKS proxy")
                .hasMessageNotContaining("secret");
    }

    @Test
    void aMissingClassIsTheAgentsOwnFault() {
        assertThat(Stream.of(
                                new NoClassDefFoundError("x"),
                                new MongoInternalException("wrapped", new NoClassDefFoundError("x")),
                                new MongoTimeoutException("caused by {java.lang.NoClassDefFoundError: x}"))
                        .map(ServerError::of))
                .allMatch(ServerError::isOwnFault);
        assertThat(ServerError.of(new MongoTimeoutException("refused")).isOwnFault())
                .isFalse();
    }
}
