/**
 * The queries that describe a collection or measure its documents, each beside the parser of its reply. They have the
 * server send sizes, paths and types, and never a value other than a key.
 */
@NullMarked
package io.mongowatch.parse.collection;

import org.jspecify.annotations.NullMarked;
