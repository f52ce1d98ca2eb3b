/**
 * Decides who is told of a finding, from its causes, the habits and the user's rules. It sends nothing.
 */
@NullMarked
package io.mongowatch.engine.alerting;

import org.jspecify.annotations.NullMarked;
