package io.mongowatch.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A value given directly or in a file. The file is read at each use, so a rotated secret is picked up.
 *
 * @param optional whether the value is empty for as long as the file is missing
 */
public record Secret(String literal, @Nullable Path file, boolean optional) {
    public Secret(String literal, @Nullable Path file) {
        this(literal, file, false);
    }

    static Secret from(Map<String, String> environment, Option option) {
        String value = environment.getOrDefault(option.variable(), "");
        String file = environment.getOrDefault(option.variable() + "_FILE", "");
        if (!value.isEmpty() && !file.isEmpty()) {
            throw new ConfigException("set " + option.variable() + " or " + option.variable() + "_FILE, not both");
        }
        return new Secret(value, file.isEmpty() ? null : Path.of(file));
    }

    boolean isGiven() {
        return file != null || !literal.isEmpty();
    }

    /** The value without the space around it; empty if none was given. */
    public String read() {
        return (file == null || isAwaited(file) ? literal : onlyLine(file)).strip();
    }

    /** The value as typed. A space at either end of a file's line may or may not belong to it, so that is refused. */
    public String readPassword() {
        if (file == null || isAwaited(file)) {
            return literal;
        }
        String password = onlyLine(file);
        if (!password.equals(password.strip())) {
            throw new ConfigException(file
                    + ": the password starts or ends with a space; remove it or, if it belongs "
                    + "there, give the password in the variable itself");
        }
        return password;
    }

    private boolean isAwaited(Path path) {
        return optional && !Files.exists(path);
    }

    private static String onlyLine(Path file) {
        List<String> lines =
                TextFile.read(file).lines().filter(line -> !line.isBlank()).toList();
        if (lines.isEmpty()) {
            throw new ConfigException(file + ": the file is empty; put the value in it, or unset its _FILE variable");
        }
        if (lines.size() > 1) {
            throw new ConfigException(file + ": the file has " + lines.size() + " lines; it must hold the value alone");
        }
        return lines.get(0);
    }

    @Override
    public String toString() {
        return "[secret]";
    }
}
