package io.mongowatch.parse.ftdc;

import io.mongowatch.parse.Reply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.InflaterInputStream;
import org.bson.BsonValue;

/**
 * Some minutes of samples. Packed, it is a length and then zlib. That holds the first sample as a document, the
 * numbers of metrics and of further samples, and each metric's changes as varints, in which a zero is followed by the
 * count of further zeros.
 */
public final class MetricChunk {
    private static final int MAX_BYTES = 16 << 20;
    private static final int MAX_SAMPLES = 100_000;

    /** Only metrics that change count. A busy server's chunk has about half a million such values. */
    private static final int MAX_VALUES = 6_000_000;

    private final MetricTree tree;
    private final int samples;
    private final List<Changing> changing = new ArrayList<>();
    private long[] times = {};
    private long zeros;
    private long values;

    private record Changing(MetricTree.Place place, List<long[]> metrics) {}

    /** Empty if it is damaged, or past a limit. */
    public static Optional<MetricChunk> unpack(byte[] packed) {
        try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed, Integer.BYTES, packed.length))) {
            int length = ByteBuffer.wrap(packed).order(ByteOrder.LITTLE_ENDIAN).getInt();
            require(length > 0 && length <= MAX_BYTES);
            byte[] bytes = in.readNBytes(length);
            // The checksum is tested at the end.
            require(bytes.length == length && in.read() < 0);
            return Optional.of(new MetricChunk(ByteBuffer.wrap(bytes)));
        } catch (IOException | RuntimeException damaged) {
            return Optional.empty();
        }
    }

    private MetricChunk(ByteBuffer bytes) {
        tree = new MetricTree(bytes);
        int metrics = bytes.getInt();
        samples = bytes.getInt() + 1;
        require(samples > 0 && samples <= MAX_SAMPLES);
        BsonValue start = tree.root.getDateTime("start");
        for (MetricTree.Place place : tree.places) {
            List<long[]> columns = new ArrayList<>(1);
            for (long first : place.metrics()) {
                columns.add(column(first, bytes));
                metrics--;
            }
            if (columns.get(0).length > 1 || columns.get(columns.size() - 1).length > 1) {
                changing.add(new Changing(place, columns));
            }
            times = times.length == 0 && place.first().equals(start) ? columns.get(0) : times;
        }
        require(metrics == 0);
    }

    private static void require(boolean sound) {
        if (!sound) {
            throw new IllegalArgumentException("damaged");
        }
    }

    /** A metric that never changes has one value. A run of zeros goes on into the next metric. */
    private long[] column(long first, ByteBuffer bytes) {
        if (zeros >= samples - 1) {
            zeros -= samples - 1;
            return new long[] {first};
        }
        values += samples;
        require(values <= MAX_VALUES);
        long[] column = new long[samples];
        column[0] = first;
        for (int i = 1; i < samples; i++) {
            long change = 0;
            if (zeros > 0) {
                zeros--;
            } else {
                change = varint(bytes);
                zeros = change == 0 ? varint(bytes) : 0;
                require(zeros >= 0);
            }
            column[i] = column[i - 1] + change;
        }
        return column;
    }

    private static long varint(ByteBuffer bytes) {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            require(shift < Long.SIZE);
            byte next = bytes.get();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    private static long at(long[] column, int sample) {
        return column[Math.min(sample, column.length - 1)];
    }

    public int samples() {
        return samples;
    }

    public long millisOf(int sample) {
        return at(times, sample);
    }

    /** It holds only until the next call. Its texts are those of the first sample, since no others are kept. */
    public DiagnosticSample sample(int sample) {
        for (Changing each : changing) {
            List<long[]> metrics = each.metrics();
            each.place().set(at(metrics.get(0), sample), at(metrics.get(metrics.size() - 1), sample));
        }
        return new DiagnosticSample(new Reply(tree.root));
    }
}
