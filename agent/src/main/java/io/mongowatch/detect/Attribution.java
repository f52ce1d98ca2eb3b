package io.mongowatch.detect;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static io.mongowatch.finding.EvidenceKeys.USER;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.KnownLogins;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/**
 * Adds the application, the login and the shape to a diagnosis. They come from the operations that were caught doing
 * what it describes, and from the oplog where that is read.
 */
final class Attribution {
    /** Of the time that the fitting operations take, one application must have this much. */
    private static final double CLEAR_SHARE = 2 / 3.0;

    /** One that is seen once or twice may be a bystander, unless it names the very field. */
    private static final int MIN_SIGHTINGS = 3;

    private static final List<EvidenceKey<String>> WHO = List.of(APP_NAME, USER, QUERY_SHAPE);

    private final BiPredicate<Diagnosis, Shape> causes;
    private final Assessment assessment;

    Attribution(BiPredicate<Diagnosis, Shape> causes, Assessment assessment) {
        this.causes = causes;
        this.assessment = assessment;
    }

    Verdict of(Verdict verdict) {
        return new Verdict(verdict.firing().stream().map(this::of).toList(), verdict.doubt());
    }

    /** What an open finding has named stands while nothing is caught, as in a pause. */
    private Diagnosis of(Diagnosis found) {
        Namespace namespace = found.namespace();
        if (namespace == null) {
            return found;
        }
        Optional<Diagnosis> open = assessment.findings().all().stream()
                .map(OpenFinding::diagnosis)
                .filter(said -> said.id().equals(found.id()))
                .findFirst();
        Optional<KnownLogins.Login> writer = mainWriter(namespace, found);
        if (assessment.isPast()) {
            return withWriter(found, writer, open);
        }
        List<TopShapes.Use> fitting = assessment.read(TopShapes.class).ifKnown().stream()
                .flatMap(top -> top.on(namespace).stream())
                .filter(use -> use.user().isEmpty()
                        || writer.map(KnownLogins.Login::user)
                                .orElse(use.user())
                                .equals(use.user()))
                .filter(use -> causes.test(found, use.shape())
                        && found.get(APP_NAME).orElse(use.appName()).equals(use.appName()))
                .toList();
        Optional<Diagnosis> named = main(fitting)
                .filter(uses -> found.has(APP_NAME)
                        || namesItsField(found, uses.get(0).shape())
                        || sightings(uses) >= MIN_SIGHTINGS)
                .map(uses -> name(found, uses))
                .or(() -> open.filter(before -> before.has(QUERY_SHAPE)).map(before -> keep(found, before)));
        if (named.isEmpty() && !found.course().paused()) {
            assessment.wantSamples(namespace);
        }
        Diagnosis known = withWriter(named.orElse(found), writer, open);
        if (named.isEmpty() && known.has(USER)) {
            return known.has(APP_NAME)
                    ? known
                    : known.with(
                            NOTE,
                            "The oplog names the login. Several applications use it, or none that does is "
                                    + "connected to this agent's router.");
        }
        if (named.isPresent()) {
            return known.with(
                    NOTE,
                    known.has(APP_NAME) ? "" : "The application gives no name. Set appName in its connection string.");
        }
        return found.has(APP_NAME) || found.has(NOTE)
                ? found
                : found.with(
                        NOTE,
                        "The application is not known: "
                                + (sightings(fitting) < MIN_SIGHTINGS
                                                || main(fitting).isPresent()
                                        ? "too few such operations have been caught running"
                                        : "several run such operations")
                                + ". The profiler, or a lower slowms, names it.");
    }

    /** The login behind most of the fitting writes, where the oplog is read and the login has a name. */
    private Optional<KnownLogins.Login> mainWriter(Namespace namespace, Diagnosis found) {
        Inventory inventory = assessment.inventory();
        long streamed = inventory.streams().throughMillis();
        return assessment
                .read(KnownLogins.class)
                .ifKnown()
                .flatMap(logins -> inventory
                        .writers()
                        .mainLogin(namespace, shape -> causes.test(found, shape), streamed)
                        .map(logins.byDigest()::get));
    }

    /** Fills in what the samples have not shown. A name stands while the oplog gives none, as in a pause. */
    private static Diagnosis withWriter(Diagnosis found, Optional<KnownLogins.Login> writer, Optional<Diagnosis> open) {
        return writer.map(login -> found.with(USER, login.user())
                        .with(APP_NAME, found.get(APP_NAME).orElse(login.appName())))
                .or(() -> open.filter(before -> before.has(USER)).map(before -> keep(found, before)))
                .orElse(found);
    }

    /** The shapes of the application that takes most of the time, most first. */
    private static Optional<List<TopShapes.Use>> main(List<TopShapes.Use> fitting) {
        return fitting.stream().collect(Collectors.groupingBy(TopShapes.Use::appName)).values().stream()
                .filter(own -> seconds(own) >= CLEAR_SHARE * seconds(fitting))
                .findFirst();
    }

    private static boolean namesItsField(Diagnosis found, Shape shape) {
        return shape.written().contains(found.culprit());
    }

    private static double sightings(List<TopShapes.Use> uses) {
        return uses.stream()
                .mapToDouble(use -> Math.max(use.catches(), use.logged().operations()))
                .sum();
    }

    private static double seconds(List<TopShapes.Use> uses) {
        return uses.stream().mapToDouble(TopShapes.Use::seconds).sum();
    }

    private static Diagnosis name(Diagnosis found, List<TopShapes.Use> uses) {
        return found.with(APP_NAME, uses.get(0).appName())
                .with(
                        USER,
                        uses.stream()
                                .map(TopShapes.Use::user)
                                .filter(user -> !user.isEmpty())
                                .findFirst()
                                .orElse(""))
                .with(QUERY_SHAPE, uses.get(0).shape().text());
    }

    private static Diagnosis keep(Diagnosis found, Diagnosis before) {
        Diagnosis kept = found;
        for (EvidenceKey<String> key : WHO) {
            kept = kept.with(key, found.get(key).or(() -> before.get(key)).orElse(""));
        }
        return kept;
    }
}
