package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.MAIN_WRITER;
import static io.mongowatch.finding.EvidenceKeys.TOP_WRITERS;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.FadingSum;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.collection.MapCollections;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** The oplog bytes a second that each collection and top-level field makes on each shard, with old writes fading. */
final class OplogWriters {
    private static final int NAMED = 5;
    private static final double NEGLIGIBLE_BYTES_PER_SECOND = 1;

    private final double fadeMillis;
    private final SubjectMap<Writer, FadingSum> sums;
    private MapCollections maps = new MapCollections();
    private long firstMillis;

    /** The shard is empty for a merged stream, and the root for whole documents and deletes. */
    record Writer(@Override Namespace subject, String shard, String root) implements Scoped {
        String label() {
            return root.isEmpty() ? subject.toString() : subject + " (" + root + ")";
        }
    }

    OplogWriters(SubjectMaps memory, Duration fade) {
        fadeMillis = (double) fade.toMillis();
        sums = memory.cache(sum -> 160);
    }

    void take(WriteBatch batch, Assessment assessment) {
        maps = assessment.ledger(MapCollections.class, MapCollections::new);
        firstMillis = firstMillis > 0 ? firstMillis : batch.fromMillis();
        for (WriteGroup group : batch.summary().groups()) {
            Writer writer = new Writer(group.namespace(), batch.shard(), FieldPaths.sayable(group.mainRoot()));
            sums.touch(writer, () -> new FadingSum(fadeMillis)).add(group.lastMillis(), group.oplogBytes());
        }
    }

    /** The rates up to a time, fastest first. */
    Map<Writer, Double> rates(long endMillis) {
        // Until it has watched for as long as writes take to fade, the sums cover less time.
        double seconds = Math.max(1, -fadeMillis * Math.expm1((firstMillis - endMillis) / fadeMillis) / 1000);
        sums.removeIf((writer, sum) ->
                sum.at(endMillis) / seconds < NEGLIGIBLE_BYTES_PER_SECOND && endMillis - sum.lastMillis() > fadeMillis);
        Map<Writer, Double> rates = new LinkedHashMap<>();
        // A collection may turn out to hold maps after its writes were summed.
        Map<Writer, Double> said = new LinkedHashMap<>();
        sums.entries()
                .forEach((writer, sum) -> said.merge(
                        new Writer(writer.subject(), writer.shard(), maps.sayable(writer.subject(), writer.root())),
                        sum.at(endMillis) / seconds,
                        Double::sum));
        said.entrySet().stream()
                .sorted(Map.Entry.<Writer, Double>comparingByValue().reversed())
                .forEach(entry -> rates.put(entry.getKey(), entry.getValue()));
        return rates;
    }

    /** Adds a shard's top writers to a finding, and returns a sentence about the first; empty if no write was seen. */
    String describe(String shard, long endMillis, Diagnosis.Builder finding) {
        Map<Writer, Double> own = rates(endMillis);
        own.keySet()
                .removeIf(writer -> !writer.shard().isEmpty() && !writer.shard().equals(shard));
        if (own.isEmpty()) {
            return "";
        }
        Map<String, Double> top = new HashMap<>();
        own.entrySet().stream()
                .limit(NAMED)
                .forEach(entry -> top.merge(entry.getKey().label(), entry.getValue(), Double::sum));
        finding.with(TOP_WRITERS, top);
        Map<Namespace, Double> byCollection = new HashMap<>();
        own.forEach((writer, rate) -> byCollection.merge(writer.subject(), rate, Double::sum));
        double total =
                byCollection.values().stream().mapToDouble(Double::doubleValue).sum();
        byCollection.forEach((namespace, rate) -> {
            if (rate > total / 2) {
                finding.with(MAIN_WRITER, namespace.toString());
            }
        });
        Map.Entry<Writer, Double> first = own.entrySet().iterator().next();
        return " The top writer is " + first.getKey().label() + ", with " + BYTES_PER_SECOND.format(first.getValue())
                + " of " + BYTES_PER_SECOND.format(total) + ".";
    }
}
