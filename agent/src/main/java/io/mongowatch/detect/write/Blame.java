package io.mongowatch.detect.write;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.operation.Shape;

/** Which shapes can be behind a finding whose culprit is a field. */
final class Blame {
    private Blame() {}

    /** A name that is hidden could be any. */
    static boolean updatesCulprit(Diagnosis finding, Shape shape) {
        return shape.mayUpdate(finding.culprit().equals(FieldPaths.HIDDEN) ? "" : finding.culprit());
    }
}
