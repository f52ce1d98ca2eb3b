package io.mongowatch.model;

/** How many of the collections a rotating source has been through at least once. */
public record Coverage(String activity, int done, int total) implements Observation {
    public double ratio() {
        return total == 0 ? 1 : (double) done / total;
    }
}
