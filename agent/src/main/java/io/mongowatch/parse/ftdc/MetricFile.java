package io.mongowatch.parse.ftdc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.mongowatch.parse.Reply;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;
import org.bson.BsonDocument;

/** Splits a file of diagnostic data into its documents. After a damaged one it looks for the start of the next. */
public final class MetricFile {
    /** Every document begins with its length, the date {@code _id} and the number {@code type}. */
    public static final int HEAD_BYTES = 27;

    private static final int MAX_DOCUMENT_BYTES = 16 << 20;
    private static final int MAX_DAMAGED = 1000;
    private static final byte[] ID = "\t_id\0".getBytes(ISO_8859_1);
    private static final byte[] TYPE = "\020type\0".getBytes(ISO_8859_1);
    private static final int ID_AT = 4;
    private static final int TYPE_AT = 17;
    private static final int METADATA = 0;
    private static final int CHUNK = 1;

    private final BufferedInputStream in;
    private final Reader reader;

    /** What is done with the parts of a file. */
    public interface Reader {
        void metadata(DiagnosticSample facts);

        /** The packed bytes give the same chunk again. */
        void chunk(MetricChunk chunk, byte[] packed);

        /** One stretch of the file could not be read. */
        void damaged();
    }

    private MetricFile(InputStream in, Reader reader) {
        this.in = new BufferedInputStream(in);
        this.reader = reader;
    }

    public static boolean beginsWithADocument(byte[] head) {
        return head.length >= HEAD_BYTES
                && Arrays.equals(head, ID_AT, ID_AT + ID.length, ID, 0, ID.length)
                && Arrays.equals(head, TYPE_AT, TYPE_AT + TYPE.length, TYPE, 0, TYPE.length);
    }

    public static void read(InputStream in, Reader reader) throws IOException {
        new MetricFile(in, reader).read();
    }

    private void read() throws IOException {
        byte[] head = new byte[HEAD_BYTES];
        boolean lost = false;
        int damaged = 0;
        while (damaged < MAX_DAMAGED) {
            in.mark(MAX_DOCUMENT_BYTES);
            int got = in.readNBytes(head, 0, HEAD_BYTES);
            if (got == 0 || (lost && got < HEAD_BYTES)) {
                return;
            }
            boolean begins = got == HEAD_BYTES && beginsWithADocument(head);
            in.reset();
            if (begins
                    && take(ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN).getInt())) {
                lost = false;
                continue;
            }
            if (begins || !lost) {
                damaged++;
                reader.damaged();
            }
            lost = true;
            in.reset();
            in.skipNBytes(1);
        }
        throw new IOException("it has " + MAX_DAMAGED + " damaged parts, which is the limit");
    }

    /** Returns whether the next bytes were a whole document. */
    private boolean take(int length) throws IOException {
        byte[] bytes = in.readNBytes(length < HEAD_BYTES || length > MAX_DOCUMENT_BYTES ? 0 : length);
        Optional<Runnable> delivery = bytes.length == length ? parse(bytes) : Optional.empty();
        delivery.ifPresent(Runnable::run);
        return delivery.isPresent();
    }

    private Optional<Runnable> parse(byte[] bytes) {
        try {
            BsonDocument document = new MetricTree(ByteBuffer.wrap(bytes)).root;
            int type = document.getInt32("type").getValue();
            if (type == CHUNK) {
                byte[] packed = document.getBinary("data").getData();
                return MetricChunk.unpack(packed).map(chunk -> () -> reader.chunk(chunk, packed));
            }
            DiagnosticSample facts = new DiagnosticSample(new Reply(document.getDocument("doc")));
            return Optional.of(type == METADATA ? () -> reader.metadata(facts) : () -> {});
        } catch (RuntimeException damaged) {
            return Optional.empty();
        }
    }
}
