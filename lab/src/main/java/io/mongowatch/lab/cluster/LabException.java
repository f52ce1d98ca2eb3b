package io.mongowatch.lab.cluster;

/** Something that the lab could not do, in one line for its user. */
public final class LabException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public LabException(String message) {
        super(message);
    }
}
