/**
 * Turns what a server says into observations: replies, log lines, change events and oplog entries. It does no I/O and
 * reads no clock, so that it serves a file as well as a live server.
 */
@NullMarked
package io.mongowatch.parse;

import org.jspecify.annotations.NullMarked;
