package io.mongowatch.parse.ftdc;

import static io.mongowatch.parse.Bson.doc;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import org.bson.BsonBinary;
import org.bson.BsonBinaryWriter;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.EncoderContext;
import org.bson.io.BasicOutputBuffer;

/** Writes diagnostic data as a server does. */
public final class DiagnosticFiles {
    private DiagnosticFiles() {}

    /** The samples must have the same fields. */
    public static byte[] chunk(List<BsonDocument> samples) {
        return document(pack(plain(samples)));
    }

    public static byte[] metadata(BsonDocument facts) {
        return bytes(doc("_id", new BsonDateTime(0), "type", 0, "doc", facts));
    }

    static byte[] document(byte[] packed) {
        return bytes(doc("_id", new BsonDateTime(0), "type", 1, "data", new BsonBinary(packed)));
    }

    static byte[] plain(List<BsonDocument> samples) {
        List<List<Long>> rows = samples.stream().map(DiagnosticFiles::metrics).toList();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(bytes(samples.get(0)));
        out.writeBytes(number(rows.get(0).size()));
        out.writeBytes(number(rows.size() - 1));
        long zeros = 0;
        for (int metric = 0; metric < rows.get(0).size(); metric++) {
            for (int i = 1; i < rows.size(); i++) {
                long change = rows.get(i).get(metric) - rows.get(i - 1).get(metric);
                if (change == 0) {
                    zeros++;
                } else {
                    zeros(out, zeros);
                    zeros = 0;
                    varint(out, change);
                }
            }
        }
        zeros(out, zeros);
        return out.toByteArray();
    }

    static byte[] pack(byte[] plain) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        packed.writeBytes(number(plain.length));
        try (OutputStream out = new DeflaterOutputStream(packed)) {
            out.write(plain);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed.toByteArray();
    }

    static List<Long> metrics(BsonValue value) {
        return switch (value.getBsonType()) {
            case DOCUMENT ->
                value.asDocument().values().stream()
                        .flatMap(each -> metrics(each).stream())
                        .toList();
            case ARRAY ->
                value.asArray().stream().flatMap(each -> metrics(each).stream()).toList();
            case INT32, INT64, DOUBLE -> List.of(value.asNumber().longValue());
            case BOOLEAN -> List.of(value.asBoolean().getValue() ? 1L : 0L);
            case DATE_TIME -> List.of(value.asDateTime().getValue());
            case TIMESTAMP ->
                List.of(
                        value.asTimestamp().getValue() >>> 32,
                        value.asTimestamp().getValue() & 0xffffffffL);
            default -> List.of();
        };
    }

    private static void zeros(ByteArrayOutputStream out, long count) {
        if (count > 0) {
            out.write(0);
            varint(out, count - 1);
        }
    }

    static void varint(ByteArrayOutputStream out, long value) {
        long left = value;
        for (; (left & ~0x7fL) != 0; left >>>= 7) {
            out.write((int) (left & 0x7f) | 0x80);
        }
        out.write((int) left);
    }

    static byte[] number(int value) {
        return ByteBuffer.allocate(4)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(value)
                .array();
    }

    static byte[] bytes(BsonDocument document) {
        BasicOutputBuffer bytes = new BasicOutputBuffer();
        new BsonDocumentCodec()
                .encode(
                        new BsonBinaryWriter(bytes),
                        document,
                        EncoderContext.builder().build());
        return bytes.toByteArray();
    }

    public static byte[] joined(List<byte[]> parts) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        parts.forEach(out::writeBytes);
        return out.toByteArray();
    }
}
