/** What detectors are made of: windows, trends, conditions and bounded maps. It is pure, and uses only the model. */
@NullMarked
package io.mongowatch.signal;

import org.jspecify.annotations.NullMarked;
