package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.HOUR;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** What the servers' logs say of the multi-document writes of the last hour. */
final class SlowLog {
    private final List<Line> lines = new ArrayList<>();

    private record Line(MultiWrite write, OptionalDouble leftUndone) {
        boolean isDelete() {
            return write.change().op() == Write.Op.DELETE;
        }
    }

    void finished(MultiWrite write) {
        lines.removeIf(line -> line.write().endMillis() < write.endMillis() - HOUR);
        lines.add(new Line(write, OptionalDouble.empty()));
    }

    /** Turns the end of a write into a failure. */
    void failed(MultiWrite write, long leftUndone) {
        lines.removeIf(line -> line.write().equals(write));
        lines.add(new Line(write, OptionalDouble.of((double) leftUndone)));
    }

    private Stream<Line> since(long millis, Namespace namespace) {
        return lines.stream()
                .filter(line -> line.write().endMillis() >= millis
                        && line.write().collection().namespace.equals(namespace));
    }

    Answer.LogSearch search(Probe.FindFailedWrite probe) {
        List<FailedWrite> failures = new ArrayList<>();
        List<FinishedWrite> finished = new ArrayList<>();
        for (Line line : since(probe.sinceMillis(), probe.subject()).toList()) {
            MultiWrite write = line.write();
            if (line.leftUndone().isEmpty()) {
                finished.add(new FinishedWrite(line.isDelete(), (double) write.documents()));
            } else {
                failures.add(new FailedWrite(
                        write.startMillis(),
                        write.endMillis(),
                        line.isDelete(),
                        FailedWrite.Multi.STATED,
                        "MaxTimeMSExpired",
                        write.appName(),
                        List.of("company.id"),
                        List.of(write.change().path()),
                        line.leftUndone()));
            }
        }
        return new Answer.LogSearch(probe, failures, finished, true);
    }

    Removals removals(Removals.Find probe) {
        return new Removals(
                probe,
                since(probe.sinceMillis(), probe.subject())
                        .filter(Line::isDelete)
                        .map(line -> new Removals.Removal(
                                Removals.Means.DELETE, line.write().appName(), (double)
                                        line.write().documents()))
                        .toList(),
                true,
                0);
    }
}
