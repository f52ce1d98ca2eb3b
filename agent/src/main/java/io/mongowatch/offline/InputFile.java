package io.mongowatch.offline;

import io.mongowatch.model.Labelled;

/** One file, or one entry of an archive, and how its reading went. */
public final class InputFile {
    static final String EMPTY = "it is empty";

    private final String path;
    Kind kind = Kind.UNKNOWN;
    private Period period = Period.NONE;
    private long records;
    long skipped;
    String problem = "";

    /** What a file holds. */
    public enum Kind implements Labelled {
        METRICS,
        LOG,
        /** One is listed only if it could not be read to its end. */
        ARCHIVE,
        UNKNOWN
    }

    InputFile(String path) {
        this.path = path;
    }

    void read(long atMillis) {
        period = period.with(atMillis);
        records++;
    }

    /** A server leaves an empty interim file after each chunk, and a file with no samples if it stops at once. */
    public boolean isBlank() {
        return records == 0 && skipped == 0 && (kind == Kind.METRICS || problem.equals(EMPTY));
    }

    boolean gaveAnything() {
        return records > 0 || kind == Kind.ARCHIVE;
    }

    /** An entry's path goes on from that of its archive. */
    public String path() {
        return path;
    }

    public Kind kind() {
        return kind;
    }

    public Period period() {
        return period;
    }

    /** Its lines or samples. */
    public long records() {
        return records;
    }

    /** The lines, or the stretches of diagnostic data, that were damaged or past a limit. */
    public long skipped() {
        return skipped;
    }

    /** Why it could not be read, or not to its end. It is empty if it could. */
    public String problem() {
        return problem;
    }
}
