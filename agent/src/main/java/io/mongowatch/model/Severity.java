package io.mongowatch.model;

/** Critical pages, warning is a ticket, info is context. Declared most urgent first. */
public enum Severity implements Labelled {
    CRITICAL,
    WARNING,
    INFO
}
