package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.KIB;

import io.mongowatch.detect.Assessment;
import io.mongowatch.model.Answer;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;

/**
 * Tells how much of a path may be said in a summary. A map's key is user data and looks like any other name, so a segment
 * after the first counts as a field only once a probe has found it in most other documents of the collection.
 */
final class FieldNames {
    private final SubjectMap<Probe.FindCommonPath, String> common;

    FieldNames(SubjectMaps memory) {
        common = memory.cache(256 * KIB, path -> 4 * FieldPaths.MAX_CODE_POINTS);
    }

    void take(Answer.CommonPath answer) {
        common.put(answer.probe(), answer.path());
    }

    String sayable(Namespace namespace, String path, Assessment assessment) {
        String plain = FieldPaths.plainPrefix(path);
        if (plain.indexOf('.') < 0) {
            return FieldPaths.root(path);
        }
        Probe.FindCommonPath probe = new Probe.FindCommonPath(namespace, plain);
        return common.find(probe).orElseGet(() -> {
            assessment.askForDetail(probe);
            return FieldPaths.root(path);
        });
    }
}
