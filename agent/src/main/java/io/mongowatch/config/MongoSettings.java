package io.mongowatch.config;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How to reach and log in to MongoDB. */
public record MongoSettings(
        Secret uri,
        Secret user,
        Secret password,
        Secret shardUser,
        Secret shardPassword,
        @Nullable Path caFile,
        @Nullable Path certificateKeyFile,
        Map<String, String> memberAddresses) {
    public boolean hasSecretFiles() {
        return Stream.of(uri, user, password, shardUser, shardPassword).anyMatch(secret -> secret.file() != null);
    }
}
