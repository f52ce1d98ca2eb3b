/**
 * The only user of the driver's client: connections, a gateway that allows read commands alone, and the cursor loop.
 */
@NullMarked
package io.mongowatch.mongo;

import org.jspecify.annotations.NullMarked;
