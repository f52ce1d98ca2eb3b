package io.mongowatch.model;

import io.mongowatch.model.operation.Operations;

/** A question that a detector asks. The answer comes back as an observation, or not at all if the budget is spent. */
public sealed interface Probe {
    /** Measures one document and, if asked, finds the field that holds its bulk. Answered by {@link Answer.DocumentSize}. */
    record SizeDocument(Namespace namespace, Key key, boolean findField) implements Probe {}

    /** Lists running operations now. Answered by {@link Operations}. */
    record ListOperations() implements Probe {}

    /** Looks in one shard's log for a failed multi-document write. Answered by {@link Answer.FailedWrite} if there is one. */
    record FindFailedWrite(Namespace namespace, String shard, long sinceMillis) implements Probe {}

    /** Finds the commonest shard-key values. Answered by {@link Answer.CommonValues}. */
    record SampleKeys(Namespace namespace) implements Probe {}

    /** Finds a shard-key value inside a range. Answered by {@link Answer.RangeContent}. */
    record PeekRange(Namespace namespace, Key min, Key max) implements Probe {}

    /** Measures the documents under one shard-key value. Answered by {@link Answer.ValueSize}. */
    record MeasureValue(Namespace namespace, Key value) implements Probe {}

    /** Names the collection of recent slow queries that went to several shards. Answered by {@link Answer.ScatterSuspect}. */
    record FindScatter() implements Probe {}
}
