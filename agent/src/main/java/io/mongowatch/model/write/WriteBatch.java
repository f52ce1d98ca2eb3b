package io.mongowatch.model.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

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
        implements Observation {
    /** The same stretch of the stream, with only some of its writes. */
    public WriteBatch with(List<Write> chosen) {
        return new WriteBatch(stream, shard, chosen, throughMillis, lagSeconds, sampleRatio);
    }

    /** Its writes for each collection, in order. Most batches of a busy stream are of one collection. */
    public Map<Namespace, List<Write>> byCollection() {
        for (Write write : events) {
            if (!write.namespace().equals(events.get(0).namespace())) {
                return events.stream().collect(Collectors.groupingBy(Write::namespace));
            }
        }
        return events.isEmpty() ? Map.of() : Map.of(events.get(0).namespace(), events);
    }
}
