package io.mongowatch.detect.document;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Gathers growing documents by collection and field, since one cause is one finding. A group keeps the id that it got
 * from its first document, whichever is the worst later, so that links and mutes hold.
 */
final class GrowthGroups {
    private final DetectorSpec spec;
    private final List<OpenFinding> open;
    private final Map<GrowingPath, List<GrowingDocument>> groups = new LinkedHashMap<>();

    /** The documents of one finding, and its id. */
    record Group(String id, GrowingDocument worst, List<GrowingDocument> all) {}

    private record GrowingPath(Namespace namespace, String root) {
        boolean isOf(OpenFinding finding) {
            return namespace.equals(finding.diagnosis().namespace())
                    && root.equals(finding.diagnosis().culprit());
        }
    }

    /** Takes the open findings about documents that grow in place, oldest first. */
    GrowthGroups(DetectorSpec spec, List<OpenFinding> open) {
        this.spec = spec;
        this.open = open;
    }

    GrowingDocument.Standing standingOf(DocumentId document, String name) {
        GrowingPath path = new GrowingPath(document.namespace(), name);
        GrowingDocument.Standing standing = GrowingDocument.Standing.UNREPORTED;
        for (OpenFinding finding : open) {
            boolean own = finding.subject().equals(document);
            if (own && finding.diagnosis().severity() == Severity.CRITICAL) {
                return GrowingDocument.Standing.CRITICAL;
            }
            standing = own || path.isOf(finding) ? GrowingDocument.Standing.REPORTED : standing;
        }
        return standing;
    }

    void add(GrowingDocument growth) {
        groups.computeIfAbsent(
                        new GrowingPath(growth.document().namespace(), growth.name()), unused -> new ArrayList<>())
                .add(growth);
    }

    List<Group> all() {
        Map<GrowingPath, String> ids = new HashMap<>();
        groups.keySet()
                .forEach(path -> open.stream()
                        .filter(path::isOf)
                        .findFirst()
                        .ifPresent(finding -> ids.put(path, finding.diagnosis().id())));
        List<Group> all = new ArrayList<>();
        groups.forEach((path, members) -> {
            GrowingDocument worst = Collections.min(members, GrowingDocument.WORST_FIRST);
            String id = ids.containsKey(path) ? ids.get(path) : unusedId(path, worst, members, ids.values());
            ids.put(path, id);
            all.add(new Group(id, worst, members));
        });
        return all;
    }

    /** A finding whose document has since had its field named goes on under that field. */
    private String unusedId(
            GrowingPath path, GrowingDocument worst, List<GrowingDocument> members, Collection<String> used) {
        Key key = worst.document().key();
        return Stream.concat(
                        open.stream()
                                .filter(finding -> members.stream()
                                        .anyMatch(member -> member.document().equals(finding.subject())))
                                .map(finding -> finding.diagnosis().id()),
                        Stream.of(spec.id(path.namespace(), key).text()))
                .filter(id -> !used.contains(id))
                .findFirst()
                .orElseGet(() -> spec.id(path.namespace(), key, path.root()).text());
    }
}
