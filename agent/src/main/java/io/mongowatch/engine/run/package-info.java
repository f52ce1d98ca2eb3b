/**
 * Runs each detector and ledger, and believes a clear verdict only while its sources can be read. It may use the
 * detectors and the findings' life cycle.
 */
@NullMarked
package io.mongowatch.engine.run;

import org.jspecify.annotations.NullMarked;
