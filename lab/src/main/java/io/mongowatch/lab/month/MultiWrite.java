package io.mongowatch.lab.month;

import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import java.util.stream.Stream;

/** One {@code updateMany} or {@code deleteMany}, which runs on every shard of its collection at once. */
record MultiWrite(
        CollectionState collection, Change change, String appName, long startMillis, long documents, double perSecond) {
    long endMillis() {
        return startMillis + (long) ((double) documents / perSecond * 1000);
    }

    void addTo(Schedule schedule, World world) {
        schedule.aroundBurst(startMillis, endMillis());
        schedule.during(startMillis, endMillis(), (from, to) -> {
            if (from == startMillis) {
                world.running.add(this);
            }
            for (int part = 0; part < collection.parts.size(); part++) {
                world.writeMany(collection, part, change, doneOnEachShard(to) - doneOnEachShard(from), from, to);
            }
            // The server counts a command when it ends.
            if (to == endMillis()) {
                world.running.remove(this);
                world.log.finished(this);
                collection.parts.forEach(part -> world.countCommands(part, 1));
            }
        });
    }

    private long doneOnEachShard(long millis) {
        return documents * (millis - startMillis) / (endMillis() - startMillis) / collection.parts.size();
    }

    /** Its rows in {@code $currentOp}. */
    Stream<Operations.Operation> operations(long now) {
        return collection.parts.stream()
                .map(part -> new Operations.Operation(
                        collection.namespace,
                        change.op() == Write.Op.DELETE ? "remove" : "update",
                        true,
                        part.shard.name + ":" + startMillis / 1000,
                        appName,
                        (now - startMillis) / 1000.0));
    }
}
