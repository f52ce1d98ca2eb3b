/** What detectors conclude: verdicts, diagnoses and their evidence. It uses only the model. */
@NullMarked
package io.mongowatch.finding;

import org.jspecify.annotations.NullMarked;
