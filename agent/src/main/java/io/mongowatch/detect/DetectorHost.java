package io.mongowatch.detect;

import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Fact;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.signal.Stopwatches;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What the engine does for one detector. Detectors reach it only through their {@link Assessment}. */
public interface DetectorHost {
    long now();

    boolean isPast();

    boolean isEnding();

    Tuning tuning();

    Inventory inventory();

    <T extends Ledger> T ledger(LedgerSpec<T> kind);

    Measurements metrics();

    Stopwatches stopwatches();

    /** Why the source of a kind of fact cannot be read for a subject, if it cannot. */
    Optional<Doubt> sourceDoubt(Class<? extends Fact> kind, Subject subject);

    /** How long the detector has been running. */
    double runningSeconds();

    OpenFindings findings();

    /** Whether the probe was sent now. If a needed one fails, its subject is unknown. */
    boolean ask(Probe probe, boolean needed);

    /** Asks for a detail, unless it was answered less than this long ago. */
    void refresh(Probe probe, Duration rest);

    /** Asks for samples of the running operations, unless this subject has had some lately. */
    void wantSamples(Subject subject);

    /** Whether to build the diagnosis of a finding that is not open yet. If not, it would hardly find room. */
    boolean wantsNew(FindingId id);

    void judge(Subject subject, Verdict verdict);

    void doubt(Subject subject, Doubt doubt, Duration lasting);

    void track(TrackedDocument document);

    SubjectMap<Memo.Name, List<Point>> memos();
}
