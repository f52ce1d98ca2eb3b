/** The diagnosis benchmark: slowdowns on real servers, beside innocent applications that measure the harm. */
@NullMarked
package io.mongowatch.lab.diagnose;

import org.jspecify.annotations.NullMarked;
