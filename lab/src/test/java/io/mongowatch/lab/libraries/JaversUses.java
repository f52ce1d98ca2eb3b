package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.libraries.Application.any;
import static io.mongowatch.lab.libraries.Application.text;
import static io.mongowatch.lab.libraries.Library.JAVERS;

import io.mongowatch.lab.libraries.Use.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.javers.core.Javers;
import org.javers.core.JaversBuilder;
import org.javers.core.metamodel.annotation.Id;
import org.javers.core.metamodel.annotation.TypeName;
import org.javers.repository.jql.QueryBuilder;
import org.javers.repository.mongo.MongoRepository;

/** JaVers, which inserts a whole snapshot of an object at each commit. */
final class JaversUses {
    static final List<Use> ALL = List.of(
            Use.healthy(JAVERS, "audit", "audit trail of two classes", JaversUses::audit),
            Use.misuse(
                    JAVERS,
                    "assistant",
                    "audits a growing conversation",
                    JaversUses::growingSnapshots,
                    new Fault("document_growth", "jv_snapshots", Map.of("field", "state.messages"))));

    private JaversUses() {}

    private static Javers javers(Application app) {
        return JaversBuilder.javers()
                .registerJaversRepository(new MongoRepository(app.database))
                .build();
    }

    @TypeName("Employee")
    record Employee(@Id String login, int salary, List<String> skills) {}

    @TypeName("Contract")
    record Contract(@Id int number, String party, boolean signed, double rate) {}

    private static void audit(Application app) {
        Javers javers = javers(app);
        app.every(500, turn -> {
            String login = "employee" + any(100);
            javers.commit("hr", new Employee(login, 40_000 + any(40_000), List.of(text(8), text(8))));
            if (turn % 5 == 0) {
                javers.commit("legal", new Contract(any(50), text(20), any(2) == 0, any(400) / 4.0));
                javers.findChanges(
                        QueryBuilder.byInstanceId(login, Employee.class).build());
            }
        });
        app.leaves("snapshots of changes", () -> app.count("jv_snapshots", doc("type", "UPDATE")) > 20);
    }

    @TypeName("Conversation")
    record Conversation(@Id String id, List<String> messages) {}

    private static void growingSnapshots(Application app) {
        Javers javers = javers(app);
        List<String> messages = new ArrayList<>();
        IntConsumer say = count -> {
            Stream.generate(() -> text(10_000)).limit(count).forEach(messages::add);
            javers.commit("assistant", new Conversation("support-1", List.copyOf(messages)));
        };
        say.accept(200);
        app.every(15_000, turn -> say.accept(10));
    }
}
