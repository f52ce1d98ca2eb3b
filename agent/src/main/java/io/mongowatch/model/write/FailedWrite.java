package io.mongowatch.model.write;

import java.util.List;
import java.util.OptionalDouble;

/**
 * An update or a delete that the log shows to have failed.
 *
 * @param filterFields the paths that its filter names, as far as the log holds them
 * @param fields the paths that it writes; empty for a delete, or if they are not known
 * @param remaining the documents that it left unchanged, where they could be counted
 */
public record FailedWrite(
        long beganMillis,
        long atMillis,
        boolean delete,
        Multi multi,
        String error,
        String appName,
        List<String> filterFields,
        List<String> fields,
        OptionalDouble remaining) {
    /** What its line says of whether it was an updateMany or a deleteMany. */
    public enum Multi {
        STATED,
        /** The server cuts a command at about 10 KB, and the filter comes first. */
        CUT_OFF,
        /** With {@code redactClientLogData} the server masks every value of a command. */
        MASKED
    }
}
