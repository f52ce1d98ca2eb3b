package io.mongowatch.lab.libraries;

import static dev.morphia.query.filters.Filters.eq;
import static dev.morphia.query.updates.UpdateOperators.inc;
import static dev.morphia.query.updates.UpdateOperators.push;
import static dev.morphia.query.updates.UpdateOperators.set;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.libraries.Application.any;
import static io.mongowatch.lab.libraries.Application.text;
import static io.mongowatch.lab.libraries.Library.MORPHIA;

import dev.morphia.Datastore;
import dev.morphia.Morphia;
import dev.morphia.UpdateOptions;
import dev.morphia.annotations.Entity;
import dev.morphia.annotations.Id;
import dev.morphia.config.MorphiaConfig;
import io.mongowatch.lab.libraries.Use.Fault;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Morphia's datastore, with its queries and update operators. */
final class MorphiaUses {
    static final List<Use> ALL = List.of(
            Use.healthy(MORPHIA, "blog", "counters and a capped list", MorphiaUses::blog),
            Use.healthy(MORPHIA, "pages", "2 MB cache value saved every 5 s", MorphiaUses::cache),
            Use.misuse(
                    MORPHIA,
                    "school",
                    "rename fanned out by a multi-update",
                    MorphiaUses::rename,
                    new Fault("fanout_storm", "enrolments", Map.of("fields", "courseName"))),
            Use.misuse(
                    MORPHIA,
                    "fleet",
                    "push without a bound",
                    MorphiaUses::unboundedPush,
                    new Fault("document_growth", "vehicles", Map.of("field", "positions"))));

    private MorphiaUses() {}

    /** Entities are mapped on first use, which saves a scan of the class path. */
    private static Datastore datastore(Application app) {
        return Morphia.createDatastore(
                app.client, MorphiaConfig.load().database(app.name).packages(List.of()));
    }

    @Entity("posts")
    static final class Post {
        @Id
        int id;

        String body = text(3000);
        long views;
        List<String> lastReaders = new ArrayList<>();
    }

    private static void blog(Application app) {
        Datastore datastore = datastore(app);
        datastore.insert(IntStream.rangeClosed(1, 300)
                .mapToObj(id -> {
                    Post post = new Post();
                    post.id = id;
                    return post;
                })
                .toList());
        app.every(125, turn -> {
            // The front page's post takes half of the views.
            int id = turn % 2 == 0 ? 1 : 1 + any(300);
            datastore.find(Post.class).filter(eq("id", id)).first();
            datastore
                    .find(Post.class)
                    .filter(eq("id", id))
                    .update(
                            new UpdateOptions(),
                            inc("views"),
                            push("lastReaders", List.of("user" + any(5000))).slice(-50));
        });
        app.leaves("a full list of readers", () -> app.count("posts", doc("lastReaders", doc("$size", 50))) > 0);
    }

    @Entity("cache")
    static final class Cached {
        @Id
        String key = "sitemap";

        String value = text(2_000_000 + any(20_000));
        Instant savedAt = Instant.now();
    }

    private static void cache(Application app) {
        Datastore datastore = datastore(app);
        app.every(5000, turn -> datastore.save(new Cached()));
        app.leaves(
                "a fresh value",
                () -> app.count("cache", doc("savedAt", doc("$gt", Instant.now().minusSeconds(30)))) == 1);
    }

    @Entity(value = "enrolments", useDiscriminator = false)
    static final class Enrolment {
        @Id
        int id;

        int course;
        String courseName;
    }

    private static void rename(Application app) {
        Datastore datastore = datastore(app);
        app.preload(
                "enrolments",
                90_000,
                i -> i % 9 == 0
                        ? doc("_id", i, "course", 2, "courseName", "Statistics")
                        : doc("_id", i, "course", 1, "courseName", "Databases"));
        app.after(
                130,
                () -> datastore
                        .find(Enrolment.class)
                        .filter(eq("course", 1))
                        .update(new UpdateOptions().multi(true), set("courseName", "Database Systems")));
    }

    @Entity(useDiscriminator = false)
    static final class Position {
        Instant at = Instant.now();
        double latitude = 50 + any(10_000) / 1e4;
        double longitude = 8 + any(10_000) / 1e4;
        String sensors = text(200);
    }

    @Entity("vehicles")
    static final class Vehicle {
        @Id
        String plate = "truck-1";

        List<Position> positions = new ArrayList<>();
    }

    private static void unboundedPush(Application app) {
        Datastore datastore = datastore(app);
        Vehicle truck = new Vehicle();
        Stream.generate(Position::new).limit(7000).forEach(truck.positions::add);
        datastore.save(truck);
        app.every(
                1000,
                turn -> datastore
                        .find(Vehicle.class)
                        .filter(eq("plate", truck.plate))
                        .update(new UpdateOptions(), push("positions", new Position())));
    }
}
