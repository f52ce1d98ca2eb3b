package io.mongowatch.lab.month;

import static java.util.Objects.requireNonNull;

import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.FinishedWrite;
import io.mongowatch.model.write.Removals;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Answers probes from the world's state. No write fails there, and no shard-key value is heavy. */
final class Probes {
    private Probes() {}

    static Observation answer(Probe probe, World world) {
        if (probe instanceof Probe.SizeDocument size) {
            return new Answer.DocumentSize(
                    world.now,
                    size.subject(),
                    holder(size.subject(), world).sizeOf(size.subject().key()));
        }
        if (probe instanceof Probe.SizeFields fields) {
            return fieldSizes(fields.subject(), world);
        }
        if (probe instanceof Probe.ListOperations) {
            return operations(world);
        }
        if (probe instanceof Probe.FindFailedWrite search) {
            // Every simulated write reaches its end. Without a failure beside it, its count decides nothing.
            return new Answer.LogSearch(
                    search, List.of(), List.of(new FinishedWrite(false, 0), new FinishedWrite(true, 0)), true);
        }
        if (probe instanceof Removals.Find search) {
            return new Removals(search, List.of(), true, 0);
        }
        if (probe instanceof Probe.SampleKeys sample) {
            return new Answer.CommonValues(sample.subject(), Map.of());
        }
        if (probe instanceof Probe.MeasureValue measure) {
            return valueSize(measure, world);
        }
        if (probe instanceof Probe.SampleOperations) {
            return new TopShapes(List.of());
        }
        if (probe instanceof Probe.FindScatter) {
            return new Answer.ScatterSuspects(Optional.empty());
        }
        throw new LabException(
                "the simulated cluster cannot answer " + probe.getClass().getSimpleName());
    }

    static Operations operations(World world) {
        return new Operations(
                world.now,
                world.running.stream()
                        .flatMap(write -> write.operations(world.now))
                        .toList(),
                false);
    }

    private static CollectionState holder(Subject subject, World world) {
        return requireNonNull(world.collections.get(subject.namespace()));
    }

    private static Answer fieldSizes(DocumentId id, World world) {
        CollectionState collection = holder(id, world);
        CollectionState.Outsize document = collection.outsize.getOrDefault(
                id.key(), new CollectionState.Outsize("body", collection.documentBytes, true));
        return new Answer.FieldSizes(
                id,
                Map.of("_id", 16.0, document.field(), document.bytes() - 40),
                document.blob() ? Set.of(document.field()) : Set.of());
    }

    private static Answer valueSize(Probe.MeasureValue measure, World world) {
        CollectionState collection = holder(measure.subject(), world);
        double documents = collection.layout == CollectionState.Layout.BY_TENANT
                ? Math.rint(collection.documents() / collection.parts.size() / CollectionState.TENANTS_PER_SHARD)
                : 1;
        return new Answer.ValueSize(
                measure.subject(), measure.value(), measure.value(), documents, documents * collection.documentBytes);
    }
}
