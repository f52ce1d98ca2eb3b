package io.mongowatch.model.operation;

/**
 * The sums of some runs that a server has measured itself.
 *
 * @param documents those examined, like the keys
 * @param returned the documents returned, or matched by a write
 */
public record Runs(double executions, double seconds, double documents, double keys, double returned) {
    public static final Runs NONE = new Runs(0, 0, 0, 0, 0);

    public Runs plus(Runs other) {
        if (other.equals(NONE)) {
            return this;
        }
        return new Runs(
                executions + other.executions,
                seconds + other.seconds,
                documents + other.documents,
                keys + other.keys,
                returned + other.returned);
    }

    public Runs times(double factor) {
        return new Runs(executions * factor, seconds * factor, documents * factor, keys * factor, returned * factor);
    }

    public double examined() {
        return Math.max(documents, keys);
    }
}
