package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.MAIN_WRITER;
import static io.mongowatch.finding.EvidenceKeys.TOP_WRITERS;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.ledger.write.OplogWriters;
import io.mongowatch.model.Namespace;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Names in a finding what fills a shard's oplog. */
final class TopWriters {
    private static final int NAMED = 5;

    private TopWriters() {}

    /** Adds the top writers as evidence, and returns a sentence about the first; empty if no write was seen. */
    static String describe(String shard, OplogWriters writers, Diagnosis.Builder finding) {
        List<OplogWriters.Rate> rates = writers.rates().stream()
                .filter(rate ->
                        rate.source().shard().isEmpty() || rate.source().shard().equals(shard))
                .toList();
        if (rates.isEmpty()) {
            return "";
        }
        Map<String, Double> top = new HashMap<>();
        rates.stream().limit(NAMED).forEach(rate -> top.merge(label(rate), rate.bytesPerSecond(), Double::sum));
        finding.with(TOP_WRITERS, top);
        Map<Namespace, Double> byCollection = new HashMap<>();
        rates.forEach(rate -> byCollection.merge(rate.source().subject(), rate.bytesPerSecond(), Double::sum));
        double total =
                rates.stream().mapToDouble(OplogWriters.Rate::bytesPerSecond).sum();
        byCollection.forEach((namespace, rate) -> {
            if (rate > total / 2) {
                finding.with(MAIN_WRITER, namespace.toString());
            }
        });
        return " The top writer is " + label(rates.get(0)) + ", with "
                + BYTES_PER_SECOND.format(rates.get(0).bytesPerSecond()) + " of " + BYTES_PER_SECOND.format(total)
                + ".";
    }

    private static String label(OplogWriters.Rate rate) {
        OplogWriters.Source source = rate.source();
        return source.subject() + (source.root().isEmpty() ? "" : " (" + source.root() + ")");
    }
}
