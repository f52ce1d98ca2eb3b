/** Parsers for the files of {@code diagnostic.data}, in which a server keeps a sample of its figures each second. */
@NullMarked
package io.mongowatch.parse.ftdc;

import org.jspecify.annotations.NullMarked;
