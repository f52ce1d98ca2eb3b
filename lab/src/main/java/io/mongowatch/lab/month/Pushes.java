package io.mongowatch.lab.month;

import io.mongowatch.model.Key;
import java.util.function.LongToDoubleFunction;

/**
 * Pushes to one array, each an event of its own. Their times are drawn beforehand, so the day on which it fills is
 * known.
 */
final class Pushes implements Schedule.Activity {
    private final World world;
    private final CollectionState collection;
    private final Key key;
    private final String field;
    private final int elementBytes;
    private final int firstElements;
    private final long[] times;
    private int done;

    /**
     * Draws pushes at random until the document would have this size.
     *
     * @param bytesPerSecond the growth at each time, which holds for a minute
     */
    Pushes(
            World world,
            CollectionState collection,
            Key key,
            String field,
            Shape shape,
            long startMillis,
            LongToDoubleFunction bytesPerSecond) {
        this.world = world;
        this.collection = collection;
        this.key = key;
        this.field = field;
        elementBytes = shape.elementBytes();
        firstElements = (int) (shape.firstBytes() / storedBytes());
        times = new long[(int) (shape.lastBytes() / storedBytes()) - firstElements];
        long at = startMillis;
        for (int i = 0; i < times.length; i++) {
            double wanted = storedBytes() * world.random.nextExponential();
            while (wanted > 0) {
                double rate = bytesPerSecond.applyAsDouble(at);
                long span = rate * 60 > wanted ? (long) Math.ceil(1000 * wanted / rate) : Days.MINUTE;
                wanted = rate * 60 > wanted ? 0 : wanted - rate * 60;
                at += span;
            }
            times[i] = at;
        }
    }

    /** The size of an element, and that of the document before the first push and after the last. */
    record Shape(int elementBytes, double firstBytes, double lastBytes) {}

    /** An element is stored with its type and its index. */
    private double storedBytes() {
        return elementBytes + 7;
    }

    long lastMillis() {
        return times[times.length - 1];
    }

    /** When the document first has this size. */
    long millisAt(double bytes) {
        return times[Math.max(0, Math.min(times.length - 1, (int) (bytes / storedBytes()) - firstElements))];
    }

    /** Gives the document the size that it has before the first push. */
    void create() {
        collection.resize(key, field, firstElements * storedBytes());
    }

    @Override
    public void act(long from, long to) {
        CollectionState.Part part = collection.parts.get(0);
        for (; done < times.length && times[done] < to && !part.shard.electing; done++) {
            int index = firstElements + done;
            collection.resize(key, field, (index + 1) * storedBytes());
            world.write(
                    collection,
                    part,
                    Math.max(from, times[done]),
                    Change.set(field + "." + index, elementBytes),
                    key,
                    1);
            world.countCommands(part, 1);
        }
    }

    /** Someone moves the elements out. */
    void empty(long atMillis) {
        world.write(collection, collection.parts.get(0), atMillis, Change.set(field, 5), key, 1);
        world.countCommands(collection.parts.get(0), 1);
        collection.resize(key, field, collection.documentBytes);
    }
}
