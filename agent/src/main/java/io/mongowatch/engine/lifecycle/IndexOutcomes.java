package io.mongowatch.engine.lifecycle;

import io.mongowatch.diagnose.query.IndexEffect;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.IndexCommands;
import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.IndexLog;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Index;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Puts on the timeline what came of each change to a busy collection's indexes. Changes in a row are told as one. */
public final class IndexOutcomes {
    private static final long FIRST_LOOK_MILLIS = 50_000;

    /** By then it is told even if no shape differs. */
    private static final long LAST_LOOK_MILLIS = 180_000;

    private static final int MAX_NAMED = 3;

    private final Map<Namespace, Long> toldMillis = new BoundedMap<>(1000);

    /** The events that are due, with their times on the agent's clock. */
    public List<ClusterEvent> take(QueryLedger ledger, long now) {
        List<ClusterEvent> events = new ArrayList<>();
        for (CollectionQueries collection : ledger.all()) {
            List<IndexLog.Change> untold = collection.indexes.changes().stream()
                    .filter(change ->
                            change.untilMillis() > toldMillis.getOrDefault(collection.namespace, Long.MIN_VALUE))
                    .toList();
            long last = untold.isEmpty() ? now : untold.get(untold.size() - 1).untilMillis();
            if (now - last >= FIRST_LOOK_MILLIS && !collection.indexes.isBuilding()) {
                List<IndexLog.Change> lasting = lasting(untold);
                Optional<IndexEffect> effect =
                        lasting.isEmpty() ? Optional.empty() : IndexEffect.of(untold, collection, ledger, now);
                if (now - last >= LAST_LOOK_MILLIS
                        || effect.filter(IndexEffect::hasShapes).isPresent()) {
                    toldMillis.put(collection.namespace, last);
                    effect.ifPresent(found -> events.add(new ClusterEvent(
                            last,
                            OptionalLong.of(now),
                            ClusterEvent.Kind.INDEX_EFFECT,
                            collection.namespace,
                            "",
                            words(lasting, found, collection))));
                }
            }
        }
        return events;
    }

    /** The last change of each index, unless its changes have cancelled out. */
    private static List<IndexLog.Change> lasting(List<IndexLog.Change> changes) {
        return changes.stream()
                .filter(change -> {
                    List<IndexLog.Change> own = changes.stream()
                            .filter(other -> other.index()
                                            .name()
                                            .equals(change.index().name())
                                    && other.index().key().equals(change.index().key()))
                            .toList();
                    return own.size() % 2 == 1 && own.get(own.size() - 1).equals(change);
                })
                .toList();
    }

    private static String words(List<IndexLog.Change> changes, IndexEffect effect, CollectionQueries collection) {
        List<IndexLog.Change> newestFirst = new ArrayList<>(changes);
        Collections.reverse(newestFirst);
        String done = listed(
                changes,
                change -> FieldPaths.sayableIndex(change.index().name()) + " was "
                        + change.act().label(),
                ", ");
        return "After the index " + done + ": "
                + (effect.faster().isEmpty()
                        ? "no query is measurably faster."
                        : "faster is " + listed(effect.faster(), each -> shift(each, true), "; ") + ".")
                + (effect.slower().isEmpty()
                        ? " None is measurably slower."
                        : " Slower is " + listed(effect.slower(), each -> shift(each, false), "; ") + ".")
                + means("A read takes %s on average", Unit.SECONDS, effect.reads())
                + means("A write takes %s on average", Unit.SECONDS, effect.writes())
                + means("An operation examines %s documents", Unit.COUNT, effect.examined())
                + " To undo it: " + listed(newestFirst, change -> undo(change, collection), "; ");
    }

    private static <T> String listed(List<T> items, Function<T, String> words, String separator) {
        return items.stream().limit(MAX_NAMED).map(words).collect(Collectors.joining(separator))
                + (items.size() > MAX_NAMED ? separator + "and " + (items.size() - MAX_NAMED) + " more" : "");
    }

    /** A shape that has also become commoner or rarer may take more time in all, though each run is quicker. */
    private static String shift(IndexEffect.Shift shift, boolean faster) {
        String time = " (about " + Unit.RATIO.format(shift.busyAfter()) + " of a core, from "
                + Unit.RATIO.format(shift.busyBefore()) + ")";
        return Printable.cut(Evidence.Query.withoutMapKeys(shift.shape().text()), 200, "…")
                + (faster == (shift.busyAfter() < shift.busyBefore()) ? time : "");
    }

    private static String means(String sentence, Unit unit, Optional<IndexEffect.Means> means) {
        return means.map(found -> " " + sentence.formatted(unit.format(found.after()))
                        + (found.differ()
                                ? ", against " + unit.format(found.before()) + " before."
                                : ", about as before."))
                .orElse("");
    }

    /** A dropped index with options of its own can be rebuilt only from its owner's definition. */
    private static String undo(IndexLog.Change change, CollectionQueries collection) {
        Index index = change.index();
        IndexCommands commands = new IndexCommands(collection.namespace);
        String name = FieldPaths.sayableIndex(index.name());
        return switch (change.act()) {
            case CREATED, UNHIDDEN ->
                index.duty(List.of()).isPresent() || index.hasAny(Index.Trait.HINTED)
                        ? "see first what depends on " + name
                        : commands.onIndex("hideIndex", index.name()).orElse("hide " + name);
            case HIDDEN -> commands.onIndex("unhideIndex", index.name()).orElse("unhide " + name);
            case DROPPED ->
                Optional.of(index)
                        .filter(plain -> !plain.hasAny(
                                        Index.Trait.UNIQUE, Index.Trait.TTL, Index.Trait.SPARSE, Index.Trait.PARTIAL)
                                && plain.key().stream().allMatch(Index.Field::isOrdered)
                                && name.equals(plain.name()))
                        .flatMap(plain -> commands.createIfSayable(
                                plain.key(),
                                "{name: " + Confirm.quote(name) + ", collation: "
                                        + plain.collation().json() + "}"))
                        .orElse("build " + name + " again from your own definition");
        };
    }
}
