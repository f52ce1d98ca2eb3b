package io.mongowatch.model;

/** A database, which stands for its collections when none of them can be seen. */
public record DatabaseId(String name) implements Subject {
    @Override
    public String label() {
        return name;
    }
}
