package io.mongowatch.lab.month;

import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.Removals;
import io.mongowatch.parse.BsonKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Answers probes from the world's state. */
final class Probes {
    private static final Key LARGEST_TENANT = BsonKey.of(doc(Keys.TENANT, 17L).toBsonDocument());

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
            return world.log.search(search);
        }
        if (probe instanceof Removals.Find search) {
            return world.log.removals(search);
        }
        if (probe instanceof Probe.SampleKeys sample) {
            CollectionState collection = holder(sample.subject(), world);
            double share = collection.largestTenantBytes / collection.documents() / collection.documentBytes;
            return new Answer.CommonValues(sample.subject(), share > 0 ? Map.of(LARGEST_TENANT, share) : Map.of());
        }
        if (probe instanceof Probe.MeasureValue measure) {
            return valueSize(measure, world);
        }
        if (probe instanceof Probe.SampleOperations) {
            return shapes(world);
        }
        if (probe instanceof Probe.FindScatter) {
            return new Answer.ScatterSuspects(Optional.empty());
        }
        if (probe instanceof Probe.CountConnections) {
            return new Answer.ConnectionOwners(probe.subject(), Map.of("checkout", 1000.0));
        }
        if (probe instanceof IdleCursors.Find search) {
            return new IdleCursors(search.subject(), List.of());
        }
        if (probe instanceof Revisit.Indexes indexes) {
            return new IndexUse(world.now, indexes.subject(), List.of(), "", false);
        }
        if (probe instanceof IndexCheck check) {
            return new IndexCheck.Found(world.now, check, Optional.empty(), Optional.empty());
        }
        if (probe instanceof Selectivity.Find find) {
            return new Selectivity(world.now, find, Map.of(), Map.of(), IndexCheck.Sample.NONE);
        }
        throw new LabException(
                "the simulated cluster cannot answer " + probe.getClass().getSimpleName());
    }

    static TopShapes shapes(World world) {
        return new TopShapes(
                world.scans.stream().map(scan -> scan.use(world.now)).toList());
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
        if (measure.value().equals(LARGEST_TENANT)) {
            documents += Math.rint(collection.largestTenantBytes / collection.documentBytes);
        }
        return new Answer.ValueSize(
                measure.subject(), measure.value(), measure.value(), documents, documents * collection.documentBytes);
    }
}
