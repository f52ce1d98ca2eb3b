package io.mongowatch.shardkey;

import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.NavigableMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Sampled documents, each reduced to its size, its age and the fields that some key names.
 *
 * @param owners for a sharded collection, its shards by the lower bounds of their chunks
 */
public record SampledDocuments(
        Namespace namespace,
        double documents,
        double sizeBytes,
        double indexBytes,
        double chunkSizeBytes,
        int shards,
        @Nullable ShardKey current,
        NavigableMap<BsonValue, String> owners,
        List<Column> columns,
        List<Row> rows) {
    /** A field's value, or its hash. */
    public record Column(String field, boolean hashed) {}

    /**
     * One document. A missing field is null, and an array is an empty one. The record id rises with each insert on a
     * shard.
     */
    public record Row(double recordId, int bytes, List<BsonValue> values) {}

    /** Reads the given columns of a row as one comparable value. */
    Function<Row, BsonValue> reader(List<Column> wanted) {
        int[] places = wanted.stream().mapToInt(columns::indexOf).toArray();
        return row ->
                new BsonArray(IntStream.of(places).mapToObj(row.values()::get).toList());
    }
}
