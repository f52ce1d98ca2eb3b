package io.mongowatch.parse.log;

import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.bson.BsonDocument;

/** The lines of a log about writes that were refused because a document would pass the size limit. */
public final class SizeRefusals {
    private static final Pattern REFUSED_ID =
            Pattern.compile("First element: _id: (-?\\d{1,18}|\"[^\"\\\\]{0,200}\"|ObjectId\\('\\p{XDigit}{24}'\\))$");

    private final ServerLog log;
    private final List<Reply> lines;

    /**
     * Up to 8.0 a write makes such a line only if it overshoots by 16 KiB or is slow. A change event that is too large
     * is no write.
     */
    public SizeRefusals(ServerLog log) {
        this.log = log;
        lines = log.matching(SizeRefusals::isOne).toList();
    }

    static boolean isOne(String line) {
        return line.contains("Resulting document after update is larger than")
                || (line.contains("BSONObjectTooLarge")
                        && line.contains("First element: _id: ")
                        && !line.contains("_id: { _data"));
    }

    /** One refusal can make two lines, so a connection counts once in a tenth of a second. */
    public Optional<RefusedWrites> count(String shard, long sinceMillis, long nowMillis) {
        LongSummaryStatistics times = lines.stream()
                .map(line -> Map.entry(line.text("ctx"), Math.min(nowMillis, log.atMillis(line)) / 100 * 100))
                .distinct()
                .mapToLong(Map.Entry::getValue)
                .filter(at -> at > sinceMillis)
                .summaryStatistics();
        return times.getCount() == 0
                ? Optional.empty()
                : Optional.of(new RefusedWrites(shard, (double) times.getCount(), times.getMin(), times.getMax()));
    }

    /** A filter for one refused document. Up to 8.0 the error ends with the id, of which only plain forms are read. */
    public Optional<BsonDocument> anyId() {
        return lines.stream()
                .flatMap(line -> REFUSED_ID.matcher(line.text("attr", "error")).results())
                .findFirst()
                .map(id -> BsonDocument.parse("{_id: " + id.group(1) + "}"));
    }
}
