package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.libraries.Application.any;
import static io.mongowatch.lab.libraries.Application.text;
import static io.mongowatch.lab.libraries.Library.SPRING_SESSION;
import static org.springframework.session.FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME;

import io.mongowatch.lab.libraries.Use.Fault;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.mongodb.spring.session.MongoIndexedSessionRepository;
import org.mongodb.spring.session.MongoSession;
import org.springframework.data.mongodb.core.MongoTemplate;

/** Spring Session with its default converter, which serializes all of a session's attributes into one binary field. */
final class SpringSessionUses {
    static final List<Use> ALL = List.of(
            Use.healthy(SPRING_SESSION, "storefront", "log in, browse, log out or expire", SpringSessionUses::visitors),
            Use.misuse(
                    SPRING_SESSION,
                    "backoffice",
                    "a session hoards attributes",
                    SpringSessionUses::hoarding,
                    new Fault("document_growth", "sessions", Map.of("field", "attr"))));

    private SpringSessionUses() {}

    private static MongoIndexedSessionRepository repository(Application app) {
        MongoIndexedSessionRepository sessions =
                new MongoIndexedSessionRepository(new MongoTemplate(app.client, app.name));
        sessions.setApplicationEventPublisher(event -> {});
        sessions.setDefaultMaxInactiveInterval(Duration.ofMinutes(2));
        sessions.afterPropertiesSet();
        return sessions;
    }

    private static String logIn(MongoIndexedSessionRepository sessions, String user) {
        MongoSession session = sessions.createSession();
        session.setAttribute(PRINCIPAL_NAME_INDEX_NAME, user);
        session.setAttribute("profile", text(1500));
        sessions.save(session);
        return session.getId();
    }

    /** Does what the servlet filter does around a request. */
    private static void request(MongoIndexedSessionRepository sessions, String id, Consumer<MongoSession> handler) {
        MongoSession session = sessions.findById(id);
        session.setLastAccessedTime(Instant.now());
        handler.accept(session);
        sessions.save(session);
    }

    private static void visitors(Application app) {
        MongoIndexedSessionRepository sessions = repository(app);
        List<String> present = new ArrayList<>();
        app.every(125, turn -> {
            if (turn % 8 == 0) {
                sessions.findByPrincipalName("user" + turn);
                present.add(logIn(sessions, "user" + turn));
            }
            request(
                    sessions,
                    present.get(any(present.size())),
                    session -> session.setAttribute("cart", text(100 + any(2000))));
            if (present.size() > 40) {
                // Most visitors just leave, and the TTL index removes their sessions.
                String leaving = present.remove(0);
                if (any(4) == 0) {
                    sessions.deleteById(leaving);
                }
            }
        });
        app.leaves("sessions", () -> app.count("sessions", doc()) >= 40);
    }

    private static void hoarding(Application app) {
        MongoIndexedSessionRepository sessions = repository(app);
        MongoSession clerk = sessions.createSession();
        clerk.setMaxInactiveInterval(Duration.ofHours(8));
        IntStream.range(0, 120).forEach(i -> clerk.setAttribute("results-" + UUID.randomUUID(), text(10_000)));
        sessions.save(clerk);
        app.every(
                3000,
                turn -> request(
                        sessions,
                        clerk.getId(),
                        session -> session.setAttribute("results-" + UUID.randomUUID(), text(10_000))));
    }
}
