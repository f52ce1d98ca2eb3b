/** Polls of single servers and replica sets. */
@NullMarked
package io.mongowatch.source.member;

import org.jspecify.annotations.NullMarked;
