package io.mongowatch.parse.ftdc;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonObjectId;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;

class MetricFileTest {
    /** Raise it to fuzz: {@code -Dfuzz.rounds=200000}. */
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 1000);

    private static final class Read implements MetricFile.Reader {
        final List<List<Long>> samples = new ArrayList<>();
        int damaged;

        Read(byte[] file) throws IOException {
            MetricFile.read(new ByteArrayInputStream(file), this);
        }

        @Override
        public void metadata(DiagnosticSample facts) {}

        @Override
        public void chunk(MetricChunk chunk, byte[] packed) {
            for (int i = 0; i < chunk.samples(); i++) {
                samples.add(DiagnosticFiles.metrics(chunk.sample(i).data().bson()));
                assertThat(chunk.millisOf(i)).isEqualTo(chunk.sample(i).data().millis("start"));
            }
        }

        @Override
        public void damaged() {
            damaged++;
        }
    }

    private static List<BsonDocument> samples(Random random, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> doc(
                        "start",
                        new BsonDateTime(1000L * i),
                        "still",
                        7,
                        "text",
                        "not a metric",
                        "rare",
                        random.nextInt(20) == 0 ? 1 : 0,
                        "inner",
                        doc("wraps", random.nextLong(), "id", new BsonObjectId(), "flag", random.nextBoolean()),
                        "list",
                        array(
                                doc("at", new BsonTimestamp(random.nextInt(3) - 1, random.nextInt(2))),
                                new BsonDouble(random.nextInt(9) - 4.5),
                                3)))
                .toList();
    }

    private static List<List<Long>> metrics(List<BsonDocument> samples) {
        return samples.stream().map(DiagnosticFiles::metrics).toList();
    }

    @Test
    void whatWasWrittenIsRead() throws IOException {
        for (int seed = 0; seed < 200; seed++) {
            List<BsonDocument> samples = samples(new Random(seed), 1 + seed % 40);
            assertThat(new Read(DiagnosticFiles.chunk(samples)).samples).isEqualTo(metrics(samples));
        }
    }

    @Test
    void aNameThatOccursTwiceKeepsItsPlace() throws IOException {
        List<BsonDocument> samples = IntStream.range(0, 3)
                .mapToObj(i -> doc(
                        "start",
                        new BsonDateTime(i),
                        "disk1",
                        doc("free", i),
                        "disk2",
                        doc("free", 5 * i),
                        "last",
                        9 * i))
                .toList();
        byte[] plain = new String(DiagnosticFiles.plain(samples), ISO_8859_1)
                .replace("disk2", "disk1")
                .getBytes(ISO_8859_1);
        assertThat(new Read(DiagnosticFiles.document(DiagnosticFiles.pack(plain))).samples.get(2))
                .containsExactly(2L, 10L, 18L);
    }

    @Test
    void aFileThatIsCutAnywhereGivesItsWholeChunks() throws IOException {
        byte[] chunk = DiagnosticFiles.chunk(samples(new Random(1), 5));
        byte[] file = DiagnosticFiles.joined(List.of(chunk, chunk, chunk));
        for (int length = 0; length <= file.length; length++) {
            Read read = new Read(Arrays.copyOf(file, length));
            assertThat(read.samples).hasSize(5 * (length / chunk.length));
            assertThat(read.damaged).isEqualTo(length % chunk.length == 0 ? 0 : 1);
        }
    }

    @Test
    void damageToOneChunkCostsNoOtherAndGivesNoWrongFigure() throws IOException {
        List<BsonDocument> samples = samples(new Random(2), 5);
        byte[] chunk = DiagnosticFiles.chunk(samples);
        for (int seed = 0; seed < ROUNDS; seed++) {
            Random random = new Random(seed);
            byte[] broken = Arrays.copyOf(chunk, chunk.length + (seed % 3 == 0 ? random.nextInt(200) - 100 : 0));
            broken[random.nextInt(broken.length)] ^= (byte) (1 + random.nextInt(255));
            Read read = new Read(DiagnosticFiles.joined(List.of(chunk, broken, chunk)));
            assertThat(read.samples).as("seed " + seed).hasSizeBetween(10, 15).isSubsetOf(metrics(samples));
        }
    }

    /** The checksum is right, so all that is behind it gets tried. */
    @Test
    void aChunkThatWasPackedFromNonsenseIsReadOrCounted() throws IOException {
        byte[] plain = DiagnosticFiles.plain(samples(new Random(3), 8));
        for (int seed = 0; seed < ROUNDS; seed++) {
            Random random = new Random(seed);
            byte[] broken = plain.clone();
            random.ints(1 + seed % 4, 0, broken.length)
                    .forEach(at -> broken[at] = (byte) (random.nextBoolean() ? 127 : random.nextInt()));
            Read read = new Read(DiagnosticFiles.document(DiagnosticFiles.pack(broken)));
            assertThat(read.damaged).as("seed " + seed).isEqualTo(read.samples.isEmpty() ? 1 : 0);
        }
    }

    @Test
    void aChunkPastALimitIsRefused() {
        byte[] first = DiagnosticFiles.bytes(doc("start", new BsonDateTime(0)));
        ByteArrayOutputStream run = new ByteArrayOutputStream();
        run.write(0);
        DiagnosticFiles.varint(run, Integer.MAX_VALUE);
        byte[] endless = DiagnosticFiles.joined(
                List.of(first, DiagnosticFiles.number(1), DiagnosticFiles.number(2_000_000_000), run.toByteArray()));
        assertThat(MetricChunk.unpack(DiagnosticFiles.pack(endless))).isEmpty();
        assertThat(MetricChunk.unpack(DiagnosticFiles.pack(Arrays.copyOf(first, 17 << 20))))
                .isEmpty();
    }

    @Test
    void aFileOfFalseStartsIsGivenUp() {
        byte[] head = Arrays.copyOf(DiagnosticFiles.chunk(samples(new Random(4), 2)), MetricFile.HEAD_BYTES);
        assertThatThrownBy(() -> new Read(DiagnosticFiles.joined(Collections.nCopies(2000, head))))
                .hasMessageContaining("1000 damaged parts");
    }
}
