/** Parses the state of one server or replica set: its counters, its disks and its replication. */
@NullMarked
package io.mongowatch.parse.member;

import org.jspecify.annotations.NullMarked;
