/** Polls that go through the collections, and probes of single documents. */
@NullMarked
package io.mongowatch.source.collection;

import org.jspecify.annotations.NullMarked;
