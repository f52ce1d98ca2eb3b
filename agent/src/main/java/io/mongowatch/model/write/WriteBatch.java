package io.mongowatch.model.write;

import io.mongowatch.model.Observation;
import java.util.List;

/**
 * One batch of a stream of writes, which may be empty.
 *
 * @param stream the stream's name, unique among the open streams
 * @param shard empty on a merged stream
 * @param events the writes in the stream's order, for a look back to merge; all others read the summary
 * @param throughMillis the event time up to which this stream has been read
 * @param sampleRatio the share of a flooding collection's writes that the server sends
 */
public record WriteBatch(
        String stream,
        String shard,
        List<Write> events,
        WriteSummary summary,
        long throughMillis,
        double lagSeconds,
        double sampleRatio)
        implements Observation {
    public WriteBatch(
            String stream, String shard, List<Write> events, long throughMillis, double lagSeconds, double ratio) {
        this(stream, shard, events, new WriteSummary(events), throughMillis, lagSeconds, ratio);
    }

    /** The event time at which it begins. */
    public long fromMillis() {
        return events.isEmpty() ? throughMillis : events.get(0).atMillis();
    }
}
