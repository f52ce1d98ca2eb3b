package io.mongowatch.detect.query;

import static io.mongowatch.detect.Facts.ORDERS;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A collection's counters and shapes, which a test moves a second at a time. */
final class ScannedCollection {
    static final Shape READ = shape(Shape.Verb.FIND, "find {user_id: ?}", List.of("user_id"), List.of(), List.of());
    static final Shape POLL =
            shape(Shape.Verb.FIND_AND_MODIFY, "findAndModify {state: ?}", List.of("state"), List.of(), List.of());
    static final Shape BACKUP = shape(Shape.Verb.FIND, "find {}", List.of(), List.of(), List.of());

    double documents = 20_000;
    private final Rig rig;
    private double reads;
    private double writes;
    private double examined;
    private double scans;
    private CollectionStats last;

    ScannedCollection(Rig rig) {
        this.rig = rig;
    }

    static Shape shape(
            Shape.Verb verb, String text, List<String> equality, List<Shape.Order> sort, List<String> range) {
        return new Shape(ORDERS, verb, text, equality, sort, range, !equality.isEmpty() || !range.isEmpty(), List.of());
    }

    TopShapes.Use caught(Shape shape, Plan plan, double catches) {
        return new TopShapes.Use(
                shape,
                plan,
                "api",
                "shop@admin",
                catches,
                catches,
                (int) catches,
                10 * (catches - 1),
                TopShapes.Logged.NONE,
                rig.millis());
    }

    TopShapes.Use logged(Shape shape, Plan plan, double operations, double examinedEach, double foundEach) {
        return new TopShapes.Use(
                shape,
                plan,
                "api",
                "",
                0,
                operations,
                (int) operations,
                10 * (operations - 1),
                new TopShapes.Logged(operations, operations * examinedEach, operations * foundEach),
                rig.millis());
    }

    /** Adds one second's work. A read takes the time that its examining would. */
    void second(double moreReads, double moreWrites, double moreExamined, double moreScans, TopShapes.Use... uses) {
        reads += moreReads;
        writes += moreWrites;
        examined += moreExamined;
        scans += moreScans;
        rig.emit(Facts.replicaSet("a"), Facts.batch(rig.millis(), "a", List.of()), new TopShapes(List.of(uses)));
        if (rig.every(5)) {
            Work work = new Work(reads, writes, reads * 0.01, 0, Optional.of(new Work.Cursors(examined, 0, 0, scans)));
            CollectionStats stats =
                    new CollectionStats(rig.millis(), ORDERS, false, Map.of("a", Facts.part(1e7, documents, work)));
            rig.emit(stats);
            CollectionWork.between(last, stats).ifPresent(rig::emit);
            last = stats;
        }
    }
}
