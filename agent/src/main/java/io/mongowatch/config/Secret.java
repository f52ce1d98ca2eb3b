package io.mongowatch.config;

import static java.util.stream.Collectors.joining;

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

    /** The value without the space around it; empty if none was given. */
    public String read() {
        return (file == null ? literal : TextFile.read(file)).strip();
    }

    /** The value as typed. A space at either end of a file's line may or may not belong to it, so that is refused. */
    public String readPassword() {
        if (file == null) {
            return literal;
        }
        String password =
                TextFile.read(file).lines().filter(line -> !line.isBlank()).collect(joining("\n"));
        if (!password.equals(password.strip())) {
            throw new ConfigException(
                    file
                            + ": the password starts or ends with a space; remove it or, if it belongs there, give the password in the variable itself");
        }
        return password;
    }

    @Override
    public String toString() {
        return "[secret]";
    }
}
