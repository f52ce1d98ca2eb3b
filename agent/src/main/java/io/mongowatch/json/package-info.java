/** The one JSON mapper. It uses no other package; the records that it maps stand beside the code that fills them. */
@NullMarked
package io.mongowatch.json;

import org.jspecify.annotations.NullMarked;
