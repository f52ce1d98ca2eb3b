/** The report of {@code check} as a document for people, in HTML or Markdown. It only formats what it is given. */
@NullMarked
package io.mongowatch.output.report;

import org.jspecify.annotations.NullMarked;
