package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.SECOND;

import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import java.util.List;

/**
 * A flow of reads or writes that each go through the whole of an unsharded collection, and are slow enough to be
 * logged.
 */
record Scan(CollectionState collection, Shape.Verb verb, String appName, Plan.Span span, double perSecond) {
    private static final double SECONDS_PER_DOCUMENT = 1e-6;
    private static final long WINDOW_MILLIS = TopShapes.WINDOW_SECONDS * SECOND;

    void addTo(Schedule schedule, World world) {
        CollectionState.Part part = collection.parts.get(0);
        schedule.at(span.from(), () -> world.scans.add(this));
        schedule.at(span.until() + WINDOW_MILLIS, () -> world.scans.remove(this));
        if (verb.writes()) {
            schedule.during(span, new Traffic(world, collection, Change.set("seen", 8), at -> perSecond, null));
        }
        schedule.during(span, (from, to) -> {
            double operations = perSecond * (double) (to - from) / 1000;
            part.scans += operations;
            part.examined += operations * part.documents;
            if (!verb.writes()) {
                world.read(collection, operations);
                part.readSeconds += operations * part.documents * SECONDS_PER_DOCUMENT;
            }
        });
        schedule.watch(span, 20 * SECOND);
    }

    /** What the slow-query log has shown of it lately. */
    TopShapes.Use use(long now) {
        long lastMillis = Math.min(now, span.until());
        double seconds = (double) Math.max(0, lastMillis - Math.max(span.from(), now - WINDOW_MILLIS)) / 1000;
        double operations = Math.ceil(seconds * perSecond);
        double examined = operations * collection.documents();
        Shape shape = new Shape(
                collection.namespace,
                verb,
                verb.word() + " {email: ?}",
                List.of("email"),
                List.of(),
                List.of(),
                true,
                List.of(),
                Shape.Terms.NONE);
        return new TopShapes.Use(
                shape,
                io.mongowatch.model.operation.Plan.COLLECTION_SCAN,
                appName,
                "",
                0,
                examined * SECONDS_PER_DOCUMENT,
                (int) Math.min(operations, Math.ceil(seconds / 2)),
                operations > 1 ? seconds : 0,
                new TopShapes.Logged(operations, examined, operations),
                lastMillis);
    }
}
