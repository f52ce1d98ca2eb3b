/** The seam between the agent and its feeds of writes. Each feed lives in a package below this one. */
@NullMarked
package io.mongowatch.source.write;

import org.jspecify.annotations.NullMarked;
