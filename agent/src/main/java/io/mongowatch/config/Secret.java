package io.mongowatch.config;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A value given directly or in a file. The file is read at each use, so a rotated secret is picked up. */
public record Secret(String literal, @Nullable Path file) {
    static Secret from(Map<String, String> environment, Option option, String fallback) {
        String value = environment.getOrDefault(option.variable(), "");
        String file = environment.getOrDefault(option.variable() + "_FILE", "");
        if (!value.isEmpty() && !file.isEmpty()) {
            throw new ConfigException("set " + option.variable() + " or " + option.variable() + "_FILE, not both");
        }
        return new Secret(value.isEmpty() ? fallback : value, file.isEmpty() ? null : Path.of(file));
    }

    /** The value, empty if none was given. Only line ends are cut from a file, since spaces may belong to a password. */
    public String read() {
        return file == null ? literal : TextFile.read(file).replaceAll("^[\\r\\n]+|[\\r\\n]+$", "");
    }

    @Override
    public String toString() {
        return "[secret]";
    }
}
