package io.mongowatch.model.write;

import io.mongowatch.model.Observation;
import java.util.List;

/**
 * One batch of a stream of writes, which may be empty.
 *
 * @param stream the stream's name, unique among the open streams
 * @param shard empty on a merged stream
 * @param throughMillis the event time up to which this stream has been read
 * @param sampleRatio the share of a flooding collection's writes that the server sends
 */
public record WriteBatch(
        String stream, String shard, List<Write> events, long throughMillis, double lagSeconds, double sampleRatio)
        implements Observation {}
