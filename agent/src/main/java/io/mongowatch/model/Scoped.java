package io.mongowatch.model;

/** Something that belongs to one subject, and means nothing once that subject is gone. */
public interface Scoped {
    Subject subject();
}
