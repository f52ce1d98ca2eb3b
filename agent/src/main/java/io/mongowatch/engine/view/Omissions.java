package io.mongowatch.engine.view;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Role;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what the sums of sizes and writes leave out, so that a part is never shown as the whole. */
final class Omissions {
    private static final int MAX_NAMED = 5;

    private Omissions() {}

    static Snapshot.Basis basis(
            EngineContext context,
            @Nullable Instant readAt,
            Role role,
            List<Snapshot.StreamRow> streams,
            Optional<String> shortage) {
        if (!role.watching()) {
            return new Snapshot.Basis(readAt, context.inventory().access(), false, false, List.of());
        }
        Optional<Catalog> catalog = context.inventory().last(Catalog.class, Subject.CLUSTER);
        List<String> ofBoth = ofBoth(context.tuning(), catalog);
        List<String> ofSizes = ofSizes(context.inventory(), catalog);
        List<String> ofWrites = ofWrites(catalog, streams);
        return new Snapshot.Basis(
                readAt,
                context.inventory().access(),
                !ofBoth.isEmpty() || !ofSizes.isEmpty(),
                !ofBoth.isEmpty() || !ofWrites.isEmpty(),
                Stream.of(ofBoth, ofSizes, ofWrites, shortage.stream().toList())
                        .flatMap(List::stream)
                        .toList());
    }

    private static List<String> ofBoth(Tuning tuning, Optional<Catalog> catalog) {
        List<String> lacking = new ArrayList<>();
        if (!tuning.include().isEmpty()) {
            lacking.add("The settings include only "
                    + named(tuning.include().stream().map(NamespacePattern::text)) + ".");
        }
        if (!tuning.exclude().isEmpty()) {
            lacking.add(
                    "The settings exclude " + named(tuning.exclude().stream().map(NamespacePattern::text)) + ".");
        }
        if (catalog.filter(listed -> !listed.complete()).isPresent()) {
            lacking.add("The agent's login may list only some databases.");
        }
        return lacking;
    }

    private static List<String> ofSizes(Inventory inventory, Optional<Catalog> catalog) {
        if (catalog.isEmpty()) {
            return List.of("The collections have not been listed.");
        }
        int all = catalog.get().collections().size();
        long measured = inventory.all(CollectionStats.class).count();
        return measured >= all && !catalog.get().cut()
                ? List.of()
                : List.of("Sizes cover " + COUNT.format((double) measured) + " of "
                        + (catalog.get().cut() ? "over " : "") + COUNT.format(all) + " collections.");
    }

    private static List<String> ofWrites(Optional<Catalog> catalog, List<Snapshot.StreamRow> streams) {
        List<String> unread = Stream.concat(
                        catalog.stream()
                                .flatMap(listed ->
                                        listed.unstreamedDatabases().stream().sorted()),
                        streams.stream().filter(stream -> !stream.healthy()).map(Snapshot.StreamRow::name))
                .toList();
        return unread.isEmpty()
                ? List.of()
                : List.of("The writes of " + named(unread.stream()) + " are not being read.");
    }

    private static String named(Stream<String> names) {
        List<String> all = names.toList();
        return String.join(", ", all.subList(0, Math.min(MAX_NAMED, all.size())))
                + (all.size() > MAX_NAMED ? " and " + (all.size() - MAX_NAMED) + " more" : "");
    }
}
