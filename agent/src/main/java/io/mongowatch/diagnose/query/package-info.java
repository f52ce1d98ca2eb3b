@NullMarked
package io.mongowatch.diagnose.query;

import org.jspecify.annotations.NullMarked;
