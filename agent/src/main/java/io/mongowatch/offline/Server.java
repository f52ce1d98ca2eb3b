package io.mongowatch.offline;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.member.HostLimits;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** One mongod or mongos, as far as the files tell of it. */
final class Server implements EventLog.Witness {
    final String name;
    final Set<String> hosts = new HashSet<>();

    /** The files of its diagnostic data, and their chunks. */
    final Set<String> paths = new LinkedHashSet<>();

    final List<Chunk> chunks = new ArrayList<>();
    final List<LogStream> logs = new ArrayList<>();
    String set = "";
    StatedVersion version = StatedVersion.NONE;
    boolean router;

    /** Its host's limits, by the time from which a file states them. */
    final NavigableMap<Long, HostLimits> limits = new TreeMap<>();

    /** Where some minutes of its samples have been put aside. */
    record Chunk(Period period, String directory, Spill.Place place) {}

    Server(String name) {
        this.name = name;
    }

    MemberId id() {
        return new MemberId(set, name);
    }

    Optional<HostLimits> limitsAt(long millis) {
        return Optional.ofNullable(limits.floorEntry(millis))
                .or(() -> Optional.ofNullable(limits.firstEntry()))
                .map(Map.Entry::getValue);
    }

    Period sampled() {
        return chunks.stream().map(Chunk::period).reduce(Period.NONE, Period::and);
    }

    Period logged() {
        return logs.stream().map(log -> log.period).reduce(Period.NONE, Period::and);
    }

    @Override
    public Optional<Server> serverAt(long millis) {
        return Optional.of(this);
    }
}
