/** Polls and probes of running operations and the servers' logs. */
@NullMarked
package io.mongowatch.source.operation;

import org.jspecify.annotations.NullMarked;
