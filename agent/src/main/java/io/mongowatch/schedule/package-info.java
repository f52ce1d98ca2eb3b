/**
 * What is read when, and what the reads may cost the database. It knows nothing of commands or replies.
 */
@NullMarked
package io.mongowatch.schedule;

import org.jspecify.annotations.NullMarked;
