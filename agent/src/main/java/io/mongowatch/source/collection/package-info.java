/**
 * Polls that go through the collections, and probes of single documents. Each chooses what to read and pays for it,
 * while its commands and their parsers are in {@code parse.collection}.
 */
@NullMarked
package io.mongowatch.source.collection;

import org.jspecify.annotations.NullMarked;
