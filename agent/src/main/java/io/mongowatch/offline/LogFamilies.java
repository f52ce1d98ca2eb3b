package io.mongowatch.offline;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Groups the logs that follow one another through rotations and restarts. */
final class LogFamilies {
    private LogFamilies() {}

    /** By the path or prefix that they share. A log that names no server is left out if it is a copy. */
    static Map<String, List<LogStream>> of(List<LogStream> logs) {
        Map<String, List<LogStream>> families = new TreeMap<>();
        withoutCopies(logs).stream().collect(groupingBy(log -> log.family)).forEach((family, all) -> {
            boolean several = runAtOnce(all);
            all.forEach(log -> families.computeIfAbsent(
                            several ? Servers.directoryOf(log.path) + log.source : family, unused -> new ArrayList<>())
                    .add(log));
        });
        return families;
    }

    /** The longest copy stays, and among equals the one that lies with its rotations. */
    private static List<LogStream> withoutCopies(List<LogStream> logs) {
        Map<String, Long> sizes = logs.stream().collect(groupingBy(log -> log.family, counting()));
        Set<List<Object>> seen = new HashSet<>();
        List<LogStream> kept = new ArrayList<>();
        logs.stream()
                .sorted(Comparator.<LogStream>comparingLong(log -> -log.period.untilMillis())
                        .thenComparingLong(log -> -sizes.getOrDefault(log.family, 0L)))
                .forEachOrdered(log -> {
                    if (seen.add(List.of(log.source, log.period.fromMillis(), log.beginning)) || log.server != null) {
                        kept.add(log);
                    }
                });
        return kept;
    }

    /** Whether they are different processes of one host, as in a journal, and not one process and its restarts. */
    private static boolean runAtOnce(List<LogStream> family) {
        List<LogStream> sorted = family.stream()
                .sorted(Comparator.comparingLong(log -> log.period.fromMillis()))
                .toList();
        return IntStream.range(1, sorted.size()).anyMatch(i -> {
            LogStream earlier = sorted.get(i - 1);
            LogStream later = sorted.get(i);
            return !earlier.source.equals(later.source) && earlier.period.overlaps(later.period);
        });
    }
}
