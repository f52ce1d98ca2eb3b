package io.mongowatch.offline;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Unit;
import io.mongowatch.parse.ftdc.DiagnosticSample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Works out which files belong to which server. Its name in its set comes first, since a container's host name changes.
 */
final class Servers {
    private static final int MAX_SERVERS = 200;
    private static final int MAX_LOGS = 20_000;

    final List<LogStream> logs = new ArrayList<>();
    private final Map<String, Server> byName = new TreeMap<>();

    /** The chunks from before a server had a name in a set, by the host's name and the directory. */
    private final Map<List<String>, Server> unnamed = new LinkedHashMap<>();

    List<Server> all() {
        return List.copyOf(byName.values());
    }

    private Server named(String name) {
        Server server = byName.computeIfAbsent(name, Server::new);
        checkCount();
        return server;
    }

    private void checkCount() {
        if (byName.size() > MAX_SERVERS || unnamed.size() > MAX_SERVERS || logs.size() > MAX_LOGS) {
            throw new Unreadable("the files are of more than " + MAX_SERVERS + " servers, or "
                    + Unit.COUNT.format(MAX_LOGS) + " processes, which is the limit");
        }
    }

    /** The server that took a sample. */
    Server of(DiagnosticSample sample, String path) {
        Server server = sample.memberName().isEmpty()
                ? unnamed.computeIfAbsent(List.of(sample.host(), directoryOf(path)), key -> new Server(sample.host()))
                : named(sample.memberName());
        checkCount();
        server.hosts.add(sample.host());
        server.paths.add(path);
        server.set = sample.setName();
        server.router = sample.isRouter();
        return server;
    }

    LogStream newLog(String path, String source) {
        LogStream log = new LogStream(logs.size(), path, source);
        logs.add(log);
        checkCount();
        return log;
    }

    static String directoryOf(String path) {
        return path.substring(0, path.lastIndexOf('/') + 1);
    }

    /** Call it once all files have been read. */
    void settle() {
        unnamed.values().stream()
                .sorted(Comparator.comparingLong(early -> early.sampled().fromMillis()))
                .forEachOrdered(this::adopt);
        logs.stream().filter(log -> !log.memberName.isEmpty()).forEach(log -> attach(log, named(log.memberName)));
        logs.stream()
                .filter(log -> log.server == null && !log.host.isEmpty())
                .forEach(log -> attach(log, knownOnHost(log.host, log.path).orElseGet(() -> named(log.host))));
        attachTheRest(LogFamilies.of(logs));
        byName.values().forEach(Servers::order);
    }

    /** A mere guess is dropped where another family, which ran at the same time, has the same one. */
    private void attachTheRest(Map<String, List<LogStream>> families) {
        Map<String, Server> guesses = new TreeMap<>();
        families.forEach((family, all) -> guess(family, all).ifPresent(server -> guesses.put(family, server)));
        families.forEach((family, all) -> {
            Optional<Server> guess = Optional.ofNullable(guesses.get(family));
            boolean related = all.stream().anyMatch(log -> !log.host.isEmpty() || !log.memberName.isEmpty());
            List<LogStream> rivals = guesses.entrySet().stream()
                    .filter(other -> !related && !other.getKey().equals(family))
                    .filter(other -> guess.equals(Optional.of(other.getValue())))
                    .flatMap(other -> requireNonNull(families.get(other.getKey())).stream())
                    .toList();
            for (LogStream log : all) {
                if (log.server == null) {
                    boolean contested = rivals.stream().anyMatch(rival -> rival.period.overlaps(log.period));
                    String name = family.substring(
                            log.source.isEmpty() ? 0 : directoryOf(log.path).length());
                    attach(log, guess.filter(server -> !contested).orElseGet(() -> named(name)));
                }
            }
        });
    }

    private void adopt(Server early) {
        String path = early.paths.iterator().next();
        // A new container has a new host name, and goes on in the same directory.
        Server server = knownOnHost(early.name, path)
                .or(() -> only(byName.values().stream()
                        .filter(known -> known.router == early.router
                                && !known.sampled().meets(early.sampled())
                                && known.paths.stream()
                                        .anyMatch(own -> directoryOf(own).equals(directoryOf(path))))
                        .toList()))
                .orElseGet(() -> named(early.name));
        server.hosts.add(early.name);
        server.paths.addAll(early.paths);
        server.chunks.addAll(early.chunks);
        server.limits.putAll(early.limits);
        server.version = server.version.or(early.version);
        server.router = early.router;
    }

    private Optional<Server> knownOnHost(String host, String path) {
        return nearest(byName.values().stream().filter(known -> known.hosts.contains(host)), path);
    }

    /**
     * A log that does not name its server goes with its rotations, or else with the server that its path names or lies
     * nearest to.
     */
    private Optional<Server> guess(String family, List<LogStream> all) {
        List<Server> known = all.stream()
                .flatMap(log -> Stream.ofNullable(log.server))
                .distinct()
                .toList();
        if (!known.isEmpty()) {
            return only(known);
        }
        boolean router = all.stream().anyMatch(log -> log.router);
        List<Server> fitting = byName.values().stream()
                .filter(server -> server.router == router)
                .toList();
        List<String> words = List.of(family.split("[^\\w-]+"));
        return only(fitting.stream().filter(server -> isCalled(server, words)).toList())
                .or(() -> nearest(fitting.stream().filter(server -> !server.paths.isEmpty()), all.get(0).path));
    }

    private static boolean isCalled(Server server, List<String> words) {
        return Stream.concat(Stream.of(server.name), server.hosts.stream())
                .anyMatch(name -> words.contains(name.replaceFirst("[.:].*", "")));
    }

    private static Optional<Server> only(List<Server> servers) {
        return servers.size() == 1 ? Optional.of(servers.get(0)) : Optional.empty();
    }

    private static Optional<Server> nearest(Stream<Server> servers, String path) {
        TreeMap<Integer, List<Server>> byNearness = servers.collect(Collectors.groupingBy(
                server -> server.paths.stream()
                        .mapToInt(own -> sharedDirectories(own, path))
                        .max()
                        .orElse(0),
                TreeMap::new,
                Collectors.toList()));
        return byNearness.isEmpty()
                ? Optional.empty()
                : only(byNearness.lastEntry().getValue());
    }

    private static int sharedDirectories(String first, String second) {
        int mismatch = Arrays.mismatch(first.split("/"), second.split("/"));
        return mismatch < 0 ? Integer.MAX_VALUE : mismatch;
    }

    private static void attach(LogStream log, Server server) {
        log.server = server;
        server.logs.add(log);
        if (!log.host.isEmpty()) {
            server.hosts.add(log.host);
        }
        server.set = server.set.isEmpty() ? log.set : server.set;
        server.version = server.version.or(log.version);
        server.router |= log.router && server.paths.isEmpty();
    }

    /** A log may be there twice, as when it was copied and later compressed. Rotations only touch. */
    private static void order(Server server) {
        server.chunks.sort(Comparator.comparingLong(chunk -> chunk.period().fromMillis()));
        for (int i = 1; i < server.chunks.size(); i++) {
            checkOneServer(server, server.chunks.get(i - 1), server.chunks.get(i));
        }
        server.logs.sort(Comparator.<LogStream>comparingLong(log -> log.period.fromMillis())
                .thenComparingLong(log -> -log.period.untilMillis()));
        Period covered = Period.NONE;
        for (LogStream log : server.logs) {
            if (log.period.within(covered).millis() > 0 || log.period.equals(covered)) {
                log.repeatedUntilMillis = Period.stepEnd(covered.untilMillis());
            }
            covered = covered.and(log.period);
        }
    }

    /** Two chunks of one server overlap only as copies, which begin with the same sample. */
    private static void checkOneServer(Server server, Server.Chunk earlier, Server.Chunk later) {
        if (!earlier.directory().equals(later.directory())
                && earlier.period().fromMillis() != later.period().fromMillis()
                && earlier.period().overlaps(later.period())) {
            throw new Unreadable("two servers were both called " + server.name + " at the same time, in "
                    + earlier.directory() + " and " + later.directory() + "; make a post-mortem of each alone");
        }
    }
}
