/** Makes the alert rules, dashboards and reference docs from the agent's own declarations. */
@NullMarked
package io.mongowatch.lab.generate;

import org.jspecify.annotations.NullMarked;
