/** Observations of collections and their documents. */
@NullMarked
package io.mongowatch.model.collection;

import org.jspecify.annotations.NullMarked;
