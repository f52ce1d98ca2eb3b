/**
 * Turns findings into alerts, and pushes them to Alertmanager. Its texts hold no user value.
 */
@NullMarked
package io.mongowatch.output.alert;

import org.jspecify.annotations.NullMarked;
