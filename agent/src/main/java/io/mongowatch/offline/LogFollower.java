package io.mongowatch.offline;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.log.LogLine;
import io.mongowatch.parse.log.LoggedRun;
import io.mongowatch.parse.log.ServerNote;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows one process through its log: who it is, what happened to it, and what ran slowly. */
final class LogFollower {
    private static final int MAX_CONNECTIONS = 50_000;
    private static final int MAX_WRITERS = 2000;
    private static final long SAME_REFUSAL_MILLIS = 100;
    private static final String ROUTER_THREAD = "mongosMain";

    /** The threads of a new process that write a few lines before it says that it starts. */
    private static final Set<String> BEFORE_A_START = Set.of("-", "main", "thread1", ROUTER_THREAD);

    private final LogStream log;
    private final Collected collected;
    private final Connections connections;
    private long lastMillis;
    private boolean stopping;
    private boolean crashed;
    private boolean earlierCrashTold;
    private long startedMillis;
    private long refusedMillis;
    private String refusedOn = "";
    private @Nullable Lock lock;

    private record Client(String appName, long openedMillis) {}

    private record Lock(long sinceMillis, String appName) {}

    /** The slow statements that a connection has run since its last whole command. */
    private record Statements(LoggedRun.Runner runner, long sinceMillis, Map<Wait, Double> waits) {}

    /** What is remembered of the connections of all processes in one file. */
    static final class Connections {
        private final Map<List<Object>, Client> clients = new BoundedMap<>(MAX_CONNECTIONS);
        private final Map<List<Object>, Statements> statements = new BoundedMap<>(MAX_WRITERS);
    }

    LogFollower(LogStream log, Collected collected, Connections connections) {
        this.log = log;
        this.collected = collected;
        this.connections = connections;
    }

    void take(LogLine line) {
        line.note().ifPresent(note -> take(note, line));
        line.run().ifPresent(run -> take(run, line));
        log.note(line);
        log.router |= line.context().equals(ROUTER_THREAD);
        if (!BEFORE_A_START.contains(line.context())) {
            lastMillis = line.atMillis();
        }
    }

    /** Whether a line begins another server's log, as where several were joined into one file. */
    boolean endsBefore(LogLine line) {
        return !log.host.isEmpty()
                && line.note()
                        .filter(note -> note.kind() == ServerNote.Kind.STARTED || note.kind() == ServerNote.Kind.HOST)
                        .filter(note -> !note.text().equals(log.host))
                        .isPresent();
    }

    /** Call it after its last line. */
    void finish() {
        unlock(lastMillis);
    }

    private List<Object> connection(LogLine line) {
        return List.of(log.number, line.context());
    }

    private String applicationOf(LogLine line) {
        Client client = connections.clients.get(connection(line));
        return client == null ? "" : client.appName();
    }

    private void take(LoggedRun run, LogLine line) {
        log.router |= run.runner().routed();
        long startMillis = line.atMillis() - Math.round(1000 * run.runs().seconds());
        noteConnection(run.runner(), line, startMillis);
        LoggedRun counted = run;
        if (run.runner().hold().equals(Optional.of(LoadSample.Hold.TRANSACTION))) {
            counted = held(
                    Activity.TRANSACTION,
                    applicationOf(line),
                    LoadSample.Hold.TRANSACTION,
                    run.runs().seconds());
        } else if (run.batch()) {
            Statements before = connections.statements.remove(connection(line));
            counted = before != null && before.sinceMillis() >= startMillis - SAME_REFUSAL_MILLIS
                    ? rest(run, before)
                    : run;
        } else if (run.runner()
                .shape()
                .filter(shape -> shape.verb() == Shape.Verb.UPDATE || shape.verb() == Shape.Verb.DELETE)
                .isPresent()) {
            connections.statements.merge(
                    connection(line), new Statements(run.runner(), startMillis, run.waits()), LogFollower::both);
        }
        collected.ran(log, counted, startMillis, line.atMillis());
    }

    /** A connection that has another name than the operation, or none, may be from a router's pool. */
    private void noteConnection(LoggedRun.Runner runner, LogLine line, long startMillis) {
        Client client = connections.clients.get(connection(line));
        Activity activity = runner.activity();
        long logBeginMillis = Math.min(startMillis, log.period.fromMillis());
        if (runner.routed()) {
            collected.connectionAges.ranOnItsOwn(activity, client == null ? logBeginMillis : client.openedMillis());
        } else if (client == null) {
            collected.connectionAges.ranOnAnUnknown(activity, logBeginMillis);
        } else if (!client.appName().isEmpty() && client.appName().equals(activity.appName())) {
            collected.connectionAges.ranOnItsOwn(activity, client.openedMillis());
        }
    }

    private static LoggedRun held(String name, String appName, LoadSample.Hold hold, double seconds) {
        return new LoggedRun(
                LoggedRun.Runner.holding(name, appName, hold), new Runs(1, seconds, 0, 0, 0), Map.of(), false);
    }

    private static Statements both(Statements earlier, Statements later) {
        Map<Wait, Double> waits = new EnumMap<>(earlier.waits());
        later.waits().forEach((wait, seconds) -> waits.merge(wait, seconds, Double::sum));
        return new Statements(later.runner(), earlier.sinceMillis(), waits);
    }

    /** The time of a command that its statements' lines have not told, such as the wait for its write concern. */
    private static LoggedRun rest(LoggedRun batch, Statements before) {
        double told =
                before.waits().values().stream().mapToDouble(seconds -> seconds).sum();
        double left = Math.max(0, batch.runs().seconds() - told);
        double durability = Math.min(left, batch.waits().getOrDefault(Wait.WRITE_CONCERN, 0.0));
        return new LoggedRun(
                before.runner(),
                new Runs(0, left, 0, 0, 0),
                Map.of(Wait.WRITE_CONCERN, durability, Wait.RUNNING, left - durability),
                false);
    }

    private void take(ServerNote note, LogLine line) {
        long at = line.atMillis();
        String text = note.text();
        switch (note.kind()) {
            case STARTED -> started(at, text);
            case HOST -> log.host = text;
            case MEMBER_NAME -> log.memberName = text;
            case VERSION -> {
                log.version = log.version.or(StatedVersion.at(at, text, collected.asked));
                // A router has no other line that marks its start.
                if (line.context().equals(ROUTER_THREAD)) {
                    started(at, log.host);
                }
            }
            case CONFIGURATION -> {
                log.set = text.isEmpty() ? log.set : text;
                collected.delays.configured(note.delays());
            }
            case STOPPING -> {
                if (!stopping && !crashed) {
                    tell(at, MemberEvent.Kind.SHUTDOWN, "was shut down");
                }
                stopping = true;
            }
            case FATAL -> crash(at, "crashed" + (text.isEmpty() ? "" : ", saying \"" + text + "\""));
            case UNCLEAN_START -> {
                if (!earlierCrashTold) {
                    tell(
                            startedMillis == 0 ? at : startedMillis,
                            MemberEvent.Kind.CRASH,
                            "had crashed or been killed before this start");
                }
            }
            case NEW_STATE -> changedState(at, text);
            case INDEX_DROPPED -> {
                collected.droppedAnIndex(Namespace.parse(text), at);
                tellOfAnIndex(at, MemberEvent.Kind.INDEX_DROPPED, text, "dropped");
            }
            case INDEX_BUILT -> tellOfAnIndex(at, MemberEvent.Kind.INDEX_CREATED, text, "built");
            case WRITE_REFUSED -> refused(line, text);
            case CONNECTION_REFUSED ->
                tell(at, MemberEvent.Kind.REFUSED_CONNECTIONS, "refused a connection, since it had too many");
            case CLIENT -> connections.clients.put(connection(line), new Client(text, at));
            case FSYNC_LOCK -> {
                if (lock == null) {
                    lock = new Lock(at, applicationOf(line));
                    tell(
                            at,
                            MemberEvent.Kind.FSYNC_LOCK,
                            "was locked against writes" + (lock.appName().isEmpty() ? "" : " by " + lock.appName()));
                }
            }
            case FSYNC_UNLOCK -> unlock(at);
        }
    }

    private void tell(long atMillis, MemberEvent.Kind kind, String words) {
        collected.events.add(log, atMillis, kind, "", words);
    }

    private void tellOfAnIndex(long atMillis, MemberEvent.Kind kind, String collection, String verb) {
        if (!Namespace.parse(collection).isInternal()) {
            collected.events.add(log, atMillis, kind, collection, verb + " an index of " + collection);
        }
    }

    private void started(long atMillis, String host) {
        log.host = host;
        unlock(lastMillis);
        if (!stopping && lastMillis != 0 && atMillis > log.period.fromMillis() + Period.STEP_MILLIS) {
            crash(lastMillis, "stopped with no word in its log: it was killed, as for memory, or its host went down");
        }
        earlierCrashTold = crashed;
        crashed = false;
        stopping = false;
        startedMillis = atMillis;
        tell(atMillis, MemberEvent.Kind.RESTART, "started again");
    }

    /** A server can crash, or be killed, while it is being shut down. */
    private void crash(long atMillis, String words) {
        if (!crashed) {
            tell(atMillis, MemberEvent.Kind.CRASH, words);
        }
        crashed = true;
    }

    private void changedState(long atMillis, String states) {
        if (states.endsWith(" PRIMARY")) {
            tell(atMillis, MemberEvent.Kind.ELECTION, "became primary");
        } else if (states.startsWith("PRIMARY ")) {
            tell(atMillis, MemberEvent.Kind.STEP_DOWN, "ceased to be primary");
        } else if (states.endsWith(" ROLLBACK")) {
            tell(atMillis, MemberEvent.Kind.ROLLBACK, "rolled back writes that no majority had");
        }
    }

    /** One refusal can make several lines. */
    private void refused(LogLine line, String collection) {
        if (!line.context().equals(refusedOn) || line.atMillis() - refusedMillis > SAME_REFUSAL_MILLIS) {
            collected.events.add(
                    log,
                    line.atMillis(),
                    MemberEvent.Kind.REFUSED_WRITES,
                    collection,
                    "refused a write" + (collection.isEmpty() ? "" : " to " + collection)
                            + " that would take a document past 16 MiB");
        }
        refusedOn = line.context();
        refusedMillis = line.atMillis();
    }

    private void unlock(long atMillis) {
        if (lock != null && atMillis > lock.sinceMillis()) {
            double seconds = (atMillis - lock.sinceMillis()) / 1000.0;
            collected.ran(
                    log,
                    held("fsyncLock", lock.appName(), LoadSample.Hold.EXCLUSIVE_LOCK, seconds),
                    lock.sinceMillis(),
                    atMillis);
        }
        lock = null;
    }
}
