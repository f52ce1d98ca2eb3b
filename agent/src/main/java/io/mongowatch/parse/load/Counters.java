package io.mongowatch.parse.load;

import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.MemberParser;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * One reading of a member's counters, from its status and, if it gives them, its host's.
 *
 * @param traffic that which the status counts for the whole member
 */
public record Counters(double uptimeSeconds, boolean primary, Map<Vital, Double> vitals, Map<Traffic, Timing> traffic) {
    private static final double MICROS = 1e-6;
    private static final double MILLIS = 1e-3;

    /** Reads the reply to {@code getDiagnosticData}. It is empty where the server collects no such data. */
    public static Optional<Counters> ofDiagnosticData(Reply reply) {
        // In a sharded cluster, 8.0 nests these under the part that all roles have in common.
        Reply data = reply.has("data", "common") ? reply.child("data", "common") : reply.child("data");
        return Optional.of(data.child("serverStatus"))
                .filter(status -> status.has("uptimeMillis"))
                .map(status -> of(status, data.child("systemMetrics")));
    }

    public static Counters ofStatus(Reply status) {
        return of(status, Reply.EMPTY);
    }

    private static Counters of(Reply status, Reply host) {
        Map<Vital, Double> vitals = new EnumMap<>(Vital.class);
        Reply engine = status.child("wiredTiger");
        Reply metrics = status.child("metrics");
        readProcess(status, vitals);
        readHost(host, vitals);
        readTickets(tickets(status), vitals);
        readEngine(engine, vitals);
        readMetrics(metrics, vitals);
        Map<Traffic, Timing> traffic = new HashMap<>();
        timing(status.child("opLatencies", "reads"), "ops", "latency", MICROS)
                .ifPresent(timing -> traffic.put(Traffic.READS, timing));
        timing(status.child("opLatencies", "writes"), "ops", "latency", MICROS)
                .ifPresent(timing -> traffic.put(Traffic.WRITES, timing));
        timing(metrics.child("getLastError", "wtime"), "num", "totalMillis", MILLIS)
                .ifPresent(timing -> traffic.put(Traffic.COMMITS, timing));
        timing(engine.child("log"), "log sync operations", "log sync time duration (usecs)", MICROS)
                .ifPresent(timing -> traffic.put(Traffic.SYNCS, timing));
        return new Counters(status.number("uptimeMillis") * MILLIS, MemberParser.isPrimary(status), vitals, traffic);
    }

    private static void readProcess(Reply status, Map<Vital, Double> vitals) {
        Reply process = status.child("extra_info");
        add(vitals, Vital.PROCESS_CPU, MICROS, process.sum("user_time_us", "system_time_us"));
        add(vitals, Vital.CPU_PRESSURE, MICROS, process.optional("pressure", "cpu", "some", "totalMicros"));
        add(vitals, Vital.IO_PRESSURE, MICROS, process.optional("pressure", "io", "some", "totalMicros"));
        add(vitals, Vital.INSERTS_TRIED, 1, status.optional("opcounters", "insert"));
        add(vitals, Vital.CONNECTIONS_MADE, 1, status.optional("connections", "totalCreated"));
        add(vitals, Vital.ERRORS, 1, status.optional("asserts", "user"));
        add(vitals, Vital.TRANSACTIONS_ABORTED, 1, status.optional("transactions", "totalAborted"));
        add(vitals, Vital.COLLECTIONS, 1, status.optional("catalogStats", "collections"));
    }

    /** Time that the hypervisor took counts as busy: another tenant had it. */
    private static void readHost(Reply host, Map<Vital, Double> vitals) {
        Reply cpu = host.child("cpu");
        OptionalDouble busy = cpu.sum("user_ms", "nice_ms", "system_ms", "irq_ms", "softirq_ms", "steal_ms");
        add(vitals, Vital.HOST_BUSY, MILLIS, busy);
        add(vitals, Vital.HOST_TIME, MILLIS, busy);
        add(vitals, Vital.HOST_TIME, MILLIS, cpu.sum("idle_ms", "iowait_ms"));
        Stream.of("num_logical_cores", "num_cpus")
                .flatMapToDouble(name -> cpu.optional(name).stream())
                .findFirst()
                .ifPresent(cores -> vitals.put(Vital.CORES, cores));
        Map.of("cpu", Vital.CPU_PRESSURE, "io", Vital.IO_PRESSURE)
                .forEach((name, vital) -> host.optional("pressure", name, "some", "totalMicros")
                        .ifPresent(micros -> vitals.put(vital, micros * MICROS)));
        Reply disks = host.child("disks");
        disks.bson().keySet().forEach(disk -> add(vitals, Vital.DISK_BUSY, MILLIS, disks.optional(disk, "io_time_ms")));
    }

    /** Late releases of 7.0 have other queues, and their tickets still in the engine's section. */
    static Reply tickets(Reply status) {
        return status.has("queues", "execution")
                ? status.child("queues", "execution")
                : status.child("wiredTiger", "concurrentTransactions");
    }

    static Reply ticketQueue(Reply pool) {
        return pool.has("normalPriority") ? pool.child("normalPriority") : pool;
    }

    private static void readTickets(Reply tickets, Map<Vital, Double> vitals) {
        for (Reply pool : List.of(tickets.child("read"), tickets.child("write"))) {
            pool.optional("available").ifPresent(free -> vitals.merge(Vital.TICKETS_FREE, free, Math::min));
            add(vitals, Vital.TICKET_WAIT, MICROS, ticketQueue(pool).optional("totalTimeQueuedMicros"));
        }
    }

    private static void readEngine(Reply engine, Map<Vital, Double> vitals) {
        Reply cache = engine.child("cache");
        Reply yields = engine.child("thread-yield");
        String reads = "application threads page read from disk to cache ";
        add(vitals, Vital.CACHE_BYTES, 1, cache.optional("maximum bytes configured"));
        add(vitals, Vital.CACHE_BYTES_READ, 1, cache.optional("bytes read into cache"));
        add(vitals, Vital.PAGE_READS, 1, cache.optional(reads + "count"));
        add(vitals, Vital.PAGE_READ_TIME, MICROS, cache.optional(reads + "time (usecs)"));
        // This time includes that of evicting.
        add(vitals, Vital.EVICTION_TIME, MICROS, yields.optional("application thread time waiting for cache (usecs)"));
        add(vitals, Vital.WRITE_CONFLICTS, 1, engine.optional("transaction", "update conflicts"));
        add(vitals, Vital.JOURNAL_BYTES, 1, engine.optional("log", "log bytes written"));
    }

    private static void readMetrics(Reply metrics, Map<Vital, Double> vitals) {
        Reply executor = metrics.child("queryExecutor");
        Reply documents = metrics.child("document");
        Reply cursors = metrics.child("cursor");
        add(vitals, Vital.DOCUMENTS_EXAMINED, 1, executor.optional("scannedObjects"));
        add(vitals, Vital.KEYS_EXAMINED, 1, executor.optional("scanned"));
        add(vitals, Vital.COLLECTION_SCANS, 1, executor.optional("collectionScans", "nonTailable"));
        Stream.of("find", "aggregate", "count", "distinct")
                .forEach(name -> add(vitals, Vital.QUERIES, 1, metrics.optional("commands", name, "total")));
        add(vitals, Vital.DOCUMENTS_RETURNED, 1, documents.optional("returned"));
        add(vitals, Vital.DOCUMENTS_INSERTED, 1, documents.optional("inserted"));
        add(vitals, Vital.DOCUMENTS_CHANGED, 1, documents.sum("updated", "deleted"));
        add(vitals, Vital.DOCUMENTS_CHANGED, 1, metrics.optional("ttl", "deletedDocuments"));
        add(vitals, Vital.DOCUMENTS_EXPIRED, 1, metrics.optional("ttl", "deletedDocuments"));
        Stream.of("classicMicros", "sbeMicros")
                .forEach(name ->
                        add(vitals, Vital.PLANNING_TIME, MICROS, metrics.optional("query", "multiPlanner", name)));
        add(vitals, Vital.CURSORS_TIMED_OUT, 1, cursors.optional("timedOut"));
        add(vitals, Vital.IDLE_CURSORS, 1, cursors.optional("open", "total"));
        add(vitals, Vital.IDLE_CURSORS, -1, cursors.optional("open", "pinned"));
    }

    private static void add(Map<Vital, Double> vitals, Vital vital, double scale, OptionalDouble value) {
        value.ifPresent(known -> vitals.merge(vital, scale * known, Double::sum));
    }

    static Optional<Timing> timing(Reply counts, String count, String time, double scale) {
        return counts.sum(count, time).isPresent()
                ? Optional.of(new Timing(counts.number(count), scale * counts.number(time)))
                : Optional.empty();
    }

    /** Whether this reading continues an earlier one, in the same process and role. */
    public boolean follows(Counters earlier) {
        return uptimeSeconds > earlier.uptimeSeconds && primary == earlier.primary;
    }

    /** What has been added since then. A counter that either reading lacks, or that has fallen, is left out. */
    public Counters since(Counters earlier) {
        Map<Vital, Double> rises = new EnumMap<>(Vital.class);
        vitals.forEach((vital, value) -> {
            double rise = vital.isCounter() ? value - earlier.vitals.getOrDefault(vital, Double.NaN) : value;
            if (rise >= 0) {
                rises.put(vital, rise);
            }
        });
        Map<Traffic, Timing> done = new HashMap<>();
        traffic.forEach((which, timing) -> done.put(
                which, timing.plus(earlier.traffic.getOrDefault(which, timing).times(-1))));
        return new Counters(uptimeSeconds - earlier.uptimeSeconds, primary, rises, done);
    }
}
