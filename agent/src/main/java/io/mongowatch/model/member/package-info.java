/** Observations of servers: members, replica sets and the router. */
@NullMarked
package io.mongowatch.model.member;

import org.jspecify.annotations.NullMarked;
