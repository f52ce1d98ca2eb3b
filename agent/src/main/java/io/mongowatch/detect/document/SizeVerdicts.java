package io.mongowatch.detect.document;

import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.document.DocumentSizes;
import io.mongowatch.ledger.document.FollowedDocument;
import io.mongowatch.model.DocumentId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What both detectors of documents say where {@link DocumentSizes} does not know enough. */
final class SizeVerdicts {
    static final Verdict UNMEASURED = Verdict.warming("not measured yet");
    static final Verdict UNCONFIRMED = Verdict.warming("being measured again before it is reported");
    static final Verdict OVERDUE = Verdict.partial("written, and not measured since");
    static final Verdict WAITING = Verdict.partial("some updated documents have not been measured yet");

    private SizeVerdicts() {}

    /** Returns the documents that a detector is to judge, and doubts the collections of which some were forgotten. */
    static List<FollowedDocument> beginRound(DetectorSpec spec, Assessment assessment) {
        DocumentSizes ledger = assessment.ledger(DocumentSizes.SPEC);
        Map<DocumentId, OpenFinding> reported = new HashMap<>();
        for (OpenFinding open : assessment.findings().all()) {
            if (open.subject() instanceof DocumentId id) {
                reported.put(id, open);
            }
        }
        List<FollowedDocument> documents = ledger.toJudge(spec.kind(), reported.keySet());
        // After a restart, a document's finding knows whether it is a map before any probe does.
        reported.forEach((id, open) -> ledger.find(id)
                .filter(document -> document.sizes().isEmpty())
                .ifPresent(document -> open.diagnosis().get(EvidenceKeys.FIELD).ifPresent(document.field()::recall)));
        ledger.crowded().stream()
                .filter(assessment::covers)
                .forEach(namespace ->
                        assessment.missed(namespace, "more large documents than can be followed", ofSeconds(1)));
        return documents;
    }
}
