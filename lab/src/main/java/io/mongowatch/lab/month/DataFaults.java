package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.HOUR;
import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;
import static io.mongowatch.model.Unit.BYTES;

import io.mongowatch.model.Key;
import java.util.List;

/** The faults in what a collection holds. */
final class DataFaults {
    private final Plan plan;
    private final World world;
    private final Schedule schedule;
    private final CollectionState contacts;

    DataFaults(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
        contacts = plan.upkeep.contacts;
    }

    List<Runnable> all() {
        return List.of(
                this::largeDocument,
                this::numbersAsText,
                this::laterValidator,
                this::stoppedExpiry,
                this::seriesPerMeasurement,
                this::interruptedUpdate,
                this::migrationByLoop,
                this::deleteWithoutFilter);
    }

    private void largeDocument() {
        CollectionState boards = plan.routine.boards;
        Plan.Span span = plan.reserveSpan(HOUR, 4 * HOUR);
        int bytes = (int) plan.scale(9e6, 16e6);
        schedule.at(span.from(), () -> save(boards, span.from(), bytes));
        schedule.at(span.until(), () -> save(boards, span.until(), boards.documentBytes));
        schedule.aroundEnds(span.from(), span.until());
        plan.record("a document of " + BYTES.format(bytes) + " is saved", "large_document", boards, span);
    }

    private void save(CollectionState collection, long atMillis, int bytes) {
        Key key = Keys.of(-100);
        world.write(collection, collection.parts.get(0), atMillis, Change.replace(bytes), key, 1);
        world.countCommands(collection.parts.get(0), 1);
        collection.resize(key, "attachments", bytes);
    }

    private void numbersAsText() {
        CollectionState accounts = plan.routine.accounts;
        Plan.Span span = plan.whileWatched(3 * HOUR, 20 * HOUR);
        double share = plan.scale(0.02, 0.15);
        schedule.at(span.from(), () -> accounts.mistypedShare = share);
        schedule.at(span.until(), () -> accounts.mistypedShare = 0);
        plan.record("a release stores a number as text", "schema_drift", accounts, span);
    }

    private void laterValidator() {
        CollectionState orders = plan.routine.orders;
        Plan.Span span = plan.whileWatched(3 * HOUR, 20 * HOUR);
        double share = plan.scale(0.02, 0.3);
        schedule.at(span.from(), () -> orders.invalidShare = share);
        schedule.at(span.until(), () -> orders.invalidShare = 0);
        plan.record("a validator is tightened over old documents", "validator_violations", orders, span);
    }

    private void stoppedExpiry() {
        TtlMonitor monitor = plan.routine.expiry;
        Plan.Span span = plan.whileWatched(3 * HOUR, 8 * HOUR);
        schedule.at(span.from(), () -> monitor.enabled = false);
        schedule.at(span.until(), () -> monitor.enabled = true);
        schedule.aroundBurst(span.until(), span.until() + 5 * MINUTE);
        plan.record("the TTL monitor is turned off", "ttl_backlog", monitor.collection, span);
    }

    private void seriesPerMeasurement() {
        CollectionState readings = plan.upkeep.readings;
        Plan.Span span = plan.whileWatched(4 * HOUR, 10 * HOUR);
        schedule.at(span.from(), () -> plan.upkeep.measurementsPerBucket = 1);
        schedule.at(span.until(), () -> plan.upkeep.measurementsPerBucket = Upkeep.FULL_BUCKET);
        plan.record("a release puts a request id into the metaField", "timeseries_cardinality", readings, span);
    }

    /** Someone runs it again within the hour. */
    private void interruptedUpdate() {
        Plan.Span span = plan.reserveSpan(10 * MINUTE, 50 * MINUTE);
        Change rename = Change.set("company.name", 30);
        long left = (long) plan.scale(2000, 9000);
        MultiWrite first = new MultiWrite(contacts, rename, "crm", span.from(), (long) plan.scale(2000, 9000), 2000);
        first.addTo(schedule, world);
        schedule.at(first.endMillis(), () -> world.log.failed(first, left));
        new MultiWrite(contacts, rename, "crm", span.until(), left, 2000).addTo(schedule, world);
        plan.record("an updateMany times out", "fanout_interrupted", contacts, span);
    }

    private void migrationByLoop() {
        Plan.Span span = plan.reserveOnceHabitsAreKnown(plan.between(5 * MINUTE, 20 * MINUTE));
        int weight = 7;
        long events = (long) (contacts.documents() * plan.scale(0.5, 0.95) / weight);
        long length = span.until() - span.from();
        schedule.during(span, (from, to) -> {
            for (long i = events * (from - span.from()) / length; i < events * (to - span.from()) / length; i++) {
                long at = Math.max(from, span.from() + length * i / events);
                world.write(contacts, contacts.parts.get(0), at, Change.set("locale", 8), Keys.of(i * weight), weight);
                world.countCommands(contacts.parts.get(0), weight);
            }
        });
        schedule.watch(span, 10 * SECOND);
        plan.record("a script rewrites most documents, one by one", "mass_change", contacts, span);
    }

    /** A backup is restored within the hour. */
    private void deleteWithoutFilter() {
        Plan.Span span = plan.reserveSpan(15 * MINUTE, 50 * MINUTE);
        long documents = (long) contacts.documents();
        MultiWrite delete =
                new MultiWrite(contacts, Change.DELETE, "mongosh", span.from(), documents, plan.scale(4000, 8000));
        delete.addTo(schedule, world);
        schedule.at(span.until(), () -> {
            world.writeMany(
                    contacts, 0, Change.insert(contacts.documentBytes), documents, span.until(), span.until() + SECOND);
            world.countCommands(contacts.parts.get(0), Math.ceil((double) documents / 1000));
        });
        schedule.aroundBurst(span.until(), span.until() + SECOND);
        plan.record("a deleteMany has no filter", "data_loss", contacts, span, "replication_lag");
    }
}
