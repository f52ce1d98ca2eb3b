/**
 * The JSON layouts that are stored, apart from the types that the agent works with. A field that is added within one
 * version must be optional, because older files lack it.
 */
@NullMarked
package io.mongowatch.history.format;

import org.jspecify.annotations.NullMarked;
