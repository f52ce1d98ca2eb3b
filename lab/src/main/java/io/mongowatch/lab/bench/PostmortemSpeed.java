package io.mongowatch.lab.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.parse.Bson;
import io.mongowatch.parse.ftdc.DiagnosticSample;
import io.mongowatch.parse.ftdc.MetricChunk;
import io.mongowatch.parse.ftdc.MetricFile;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.bson.BsonBinary;
import org.bson.BsonBinaryWriter;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.EncoderContext;
import org.bson.io.BasicOutputBuffer;

/** Times the post-mortem on a real member's files, which are repeated with later dates until they are large. */
public final class PostmortemSpeed {
    private static final long METRICS_BYTES = 250_000_000;
    private static final long LOG_BYTES = 1_000_000_000;
    private static final String DATED = "{\"t\":{\"$date\":\"";

    /** A chunk's first sample begins with its length and the field {@code start}. */
    private static final int START_AT = 11;

    private static final String UPTIME = "\022uptimeMillis\0";

    private final List<String> lines;
    private final List<byte[]> chunks = new ArrayList<>();
    private final LongSummaryStatistics times = new LongSummaryStatistics();

    private PostmortemSpeed(Path member) throws IOException {
        lines = Files.readAllLines(member.resolve("server.log")).stream()
                .filter(line -> line.startsWith(DATED))
                .toList();
        try (Stream<Path> files = Files.list(member.resolve("diagnostic.data"))) {
            for (Path file : files.sorted().toList()) {
                MetricFile.read(new ByteArrayInputStream(Files.readAllBytes(file)), new MetricFile.Reader() {
                    @Override
                    public void metadata(DiagnosticSample facts) {}

                    @Override
                    public void chunk(MetricChunk chunk, byte[] packed) {
                        chunks.add(packed);
                        times.accept(chunk.millisOf(0));
                        times.accept(chunk.millisOf(chunk.samples() - 1));
                    }

                    @Override
                    public void damaged() {}
                });
            }
        }
    }

    public static void run(Path member) {
        Await.io(() -> new PostmortemSpeed(member).measure()).print();
    }

    private BenchmarkFigures measure() throws IOException {
        BenchmarkFigures figures = new BenchmarkFigures();
        Path small = files(10);
        Path large = files(1);
        String log = large.resolve("server.log").toString();
        double jq = seconds(
                new ChildProcess(List.of("sh", "-c", "jq -c 'select(.id == 51803)' \"$0\" >/dev/null", log), Map.of()));
        figures.add("jq on the log, s", jq);
        figures.add("jq against the post-mortem, on the log", jq / postmortem(log));
        double tenth = postmortem(small.toString());
        double whole = postmortem(large.toString());
        figures.add("250 MB of diagnostic data and 1 GB of log, s", whole);
        figures.add("The same against a tenth of it", whole / tenth);
        return figures;
    }

    private static double postmortem(String path) {
        return seconds(AgentProcess.command(Map.of(), "postmortem", path, "--format", "html"));
    }

    private static double seconds(ChildProcess started) {
        long start = System.nanoTime();
        if (started.exitCode() != 0) {
            throw new LabException(started.output());
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private Path files(int divisor) throws IOException {
        Path directory = Scratch.directory();
        long spanMillis = (times.getMax() - times.getMin()) / 1000 * 1000 + 1000;
        repeat(
                directory.resolve("server.log"),
                LOG_BYTES / divisor,
                i -> later(lines.get(i % lines.size()), i / lines.size() * spanMillis));
        repeat(
                directory.resolve("metrics.all"),
                METRICS_BYTES / divisor,
                i -> Await.io(() -> later(chunks.get(i % chunks.size()), i / chunks.size() * spanMillis)));
        return directory;
    }

    private static void repeat(Path file, long bytes, IntFunction<byte[]> part) throws IOException {
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            long written = 0;
            for (int i = 0; written < bytes; i++) {
                byte[] next = part.apply(i);
                out.write(next);
                written += next.length;
            }
        }
    }

    private static byte[] later(String line, long millis) {
        int end = line.indexOf('"', DATED.length());
        Instant at = OffsetDateTime.parse(line.substring(DATED.length(), end))
                .toInstant()
                .plusMillis(millis);
        return (DATED + at + line.substring(end) + "\n").getBytes(UTF_8);
    }

    private static byte[] later(byte[] packed, long millis) throws IOException {
        byte[] plain =
                new InflaterInputStream(new ByteArrayInputStream(packed, Integer.BYTES, packed.length)).readAllBytes();
        ByteBuffer fields = ByteBuffer.wrap(plain).order(ByteOrder.LITTLE_ENDIAN);
        for (int at : List.of(START_AT, new String(plain, ISO_8859_1).indexOf(UPTIME) + UPTIME.length())) {
            fields.putLong(at, fields.getLong(at) + millis);
        }
        ByteArrayOutputStream repacked = new ByteArrayOutputStream();
        repacked.write(packed, 0, Integer.BYTES);
        try (OutputStream out = new DeflaterOutputStream(repacked)) {
            out.write(plain);
        }
        BsonDocument document = Bson.doc(
                "_id",
                new BsonDateTime(fields.getLong(START_AT)),
                "type",
                1,
                "data",
                new BsonBinary(repacked.toByteArray()));
        BasicOutputBuffer bytes = new BasicOutputBuffer();
        new BsonDocumentCodec()
                .encode(
                        new BsonBinaryWriter(bytes),
                        document,
                        EncoderContext.builder().build());
        return bytes.toByteArray();
    }
}
