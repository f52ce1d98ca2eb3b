package io.mongowatch.offline;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.parse.ftdc.DiagnosticFiles;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;

/**
 * The simulated files of one member. It serves 100 reads a second, of a millisecond each, until a test says otherwise.
 */
final class Night {
    static final Instant START = Instant.parse("2026-03-01T02:00:00Z");
    static final String SECRET = "alice@example.com";

    String host;
    String version = "8.0.0";
    boolean standalone;
    boolean primary = true;
    int memoryMegabytes = 4096;
    int residentMegabytes = 500;
    final List<String> lines = new ArrayList<>();
    int lagSeconds;
    private final List<BsonDocument> samples = new ArrayList<>();
    private final Map<String, Long> counters = new HashMap<>();
    private int second;
    private int startedSecond = -3600;

    Night(String host) {
        this.host = host;
    }

    Night calm(int seconds) {
        return work(seconds, 100, 0.1, 200, 0, 0.1, () -> {});
    }

    /** Scans fill both cores, and the usual reads take 30 times as long. */
    Night scans(int seconds, boolean logged) {
        return work(seconds, 120, 3 + 20 * 0.4, 2_000_000, 20, 1.95, () -> {
            for (int i = 0; logged && i < 20; i++) {
                slow("reports", "{'find':'orders','filter':{'email':'" + SECRET + "'}}", "COLLSCAN", 400);
            }
        });
    }

    Night work(int seconds, int reads, double readSeconds, int examined, int scans, double cores, Runnable eachSecond) {
        for (int i = 0; i < seconds; i++) {
            eachSecond.run();
            second++;
            Map.of(
                            "reads",
                            reads * 1.0,
                            "micros",
                            1e6 * readSeconds,
                            "examined",
                            examined * 1.0,
                            "scans",
                            scans * 1.0,
                            "busy",
                            1000 * cores,
                            "idle",
                            1000 * (2 - cores))
                    .forEach((name, rise) -> counters.merge(name, Math.round(rise), Long::sum));
            samples.add(sample());
        }
        return this;
    }

    Night downFor(int seconds) {
        second += seconds;
        startedSecond = second;
        counters.clear();
        return log(4615611, "{'host':'" + host + "','port':27017}");
    }

    Night slow(String app, String command, String plan, int millis) {
        return log(
                51803,
                "{'ns':'shop.orders','appName':'" + app + "','command':" + command + ",'planSummary':'" + plan
                        + "','docsExamined':100000,'durationMillis':" + millis + "}");
    }

    Night log(int id, String attributes) {
        lines.add(("{'t':{'$date':'" + START.plusSeconds(second).plusMillis(500) + "'},'s':'I',  'c':'COMMAND',  'id':"
                        + id + ",   'ctx':'conn1','msg':'A message','attr':" + attributes + "}")
                .replace('\'', '"'));
        return this;
    }

    private BsonDocument sample() {
        long now = START.plusSeconds(second).toEpochMilli();
        BsonDocument sample = doc(
                "start", new BsonDateTime(now),
                "serverStatus",
                        doc(
                                "host",
                                host,
                                "version",
                                version,
                                "process",
                                "mongod",
                                "uptimeMillis",
                                1000L * (second - startedSecond),
                                "repl",
                                doc("setName", "rs", "isWritablePrimary", primary, "me", host + ".example:27017"),
                                "mem",
                                doc("resident", residentMegabytes),
                                "extra_info",
                                doc("user_time_us", 1000 * counters.get("busy"), "system_time_us", 0),
                                "opLatencies",
                                doc("reads", doc("ops", counters.get("reads"), "latency", counters.get("micros"))),
                                "metrics",
                                doc(
                                        "commands",
                                        doc("find", doc("total", counters.get("reads"))),
                                        "queryExecutor",
                                        doc(
                                                "scannedObjects",
                                                counters.get("examined"),
                                                "collectionScans",
                                                doc("nonTailable", counters.get("scans"))))),
                "replSetGetStatus",
                        doc(
                                "term",
                                1,
                                "members",
                                array(
                                        doc(
                                                "name",
                                                host + ".example:27017",
                                                "health",
                                                1,
                                                "state",
                                                1,
                                                "self",
                                                true,
                                                "optimeDate",
                                                new BsonDateTime(now)),
                                        doc(
                                                "name",
                                                "other.example:27017",
                                                "health",
                                                1,
                                                "state",
                                                2,
                                                "optimeDate",
                                                new BsonDateTime(now - 1000L * lagSeconds)))),
                "systemMetrics",
                        doc(
                                "cpu",
                                doc(
                                        "num_cpus",
                                        2,
                                        "user_ms",
                                        counters.get("busy"),
                                        "nice_ms",
                                        0,
                                        "system_ms",
                                        0,
                                        "irq_ms",
                                        0,
                                        "softirq_ms",
                                        0,
                                        "steal_ms",
                                        0,
                                        "idle_ms",
                                        counters.get("idle"),
                                        "iowait_ms",
                                        0)));
        if (standalone) {
            sample.remove("replSetGetStatus");
            sample.getDocument("serverStatus").remove("repl");
        }
        return sample;
    }

    /** The files so far. What follows goes into the next. */
    byte[] takeMetrics() {
        byte[] file = metrics();
        samples.clear();
        return file;
    }

    byte[] metrics() {
        List<byte[]> parts = new ArrayList<>(List.of(DiagnosticFiles.metadata(doc(
                "hostInfo",
                doc("system", doc("numCores", 2, "memSizeMB", memoryMegabytes, "memLimitMB", memoryMegabytes))))));
        for (int i = 0; i < samples.size(); i += 100) {
            parts.add(DiagnosticFiles.chunk(samples.subList(i, Math.min(samples.size(), i + 100))));
        }
        return DiagnosticFiles.joined(parts);
    }

    String log() {
        return lines.stream().map(line -> line + "\n").collect(joining());
    }
}
