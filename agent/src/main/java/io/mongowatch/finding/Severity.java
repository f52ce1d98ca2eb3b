package io.mongowatch.finding;

import io.mongowatch.model.Labelled;

/** Critical pages, warning is a ticket, info is context. Declared most urgent first. */
public enum Severity implements Labelled {
    CRITICAL,
    WARNING,
    INFO
}
