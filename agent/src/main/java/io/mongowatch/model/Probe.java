package io.mongowatch.model;

import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.TopShapes;

/** A question that a detector asks. It ends in a {@link ProbeOutcome}, which follows the answer if there is one. */
public interface Probe extends Input, Scoped {
    @Override
    default Subject subject() {
        return Subject.CLUSTER;
    }

    /** Measures one document. Answered by {@link Answer.DocumentSize}. */
    record SizeDocument(@Override DocumentId subject) implements Probe {}

    /** Finds the fields that hold a document's bulk, which costs far more. Answered by {@link Answer.FieldSizes}. */
    record SizeFields(@Override DocumentId subject) implements Probe {}

    /** Lists running operations now. Answered by {@link Operations}. */
    record ListOperations() implements Probe {}

    /** Looks for a failed multi-document write in one shard's log, or in all. Answered by {@link Answer.LogSearch}. */
    record FindFailedWrite(@Override Namespace subject, String shard, long sinceMillis, long untilMillis)
            implements Probe {}

    /** Finds the commonest shard-key values. Answered by {@link Answer.CommonValues}. */
    record SampleKeys(@Override Namespace subject) implements Probe {}

    /** Finds a shard-key value inside a range. Answered by {@link Answer.RangeContent}. */
    record PeekRange(@Override Namespace subject, Key min, Key max) implements Probe {}

    /** Measures the documents under one shard-key value. Answered by {@link Answer.ValueSize}. */
    record MeasureValue(@Override Namespace subject, Key value) implements Probe {}

    /**
     * Names the collection of recent slow queries that went to several shards. Answered by {@link
     * Answer.ScatterSuspects}.
     */
    record FindScatter() implements Probe {}

    /**
     * Counts the connections of a member or, for the cluster, of the agent's mongos. Answered by {@link
     * Answer.ConnectionOwners}.
     */
    record CountConnections(@Override Subject subject) implements Probe {}

    /** Takes a quick series of samples, to catch operations that are seldom running. Answered by {@link TopShapes}. */
    record SampleOperations() implements Probe {}
}
