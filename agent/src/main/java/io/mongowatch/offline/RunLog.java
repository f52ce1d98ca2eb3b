package io.mongowatch.offline;

import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.parse.log.LoggedRun;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The slow operations of all logs, summed by who ran them and when, and put aside on disk in pages of time. */
final class RunLog {
    private static final long PAGE_MILLIS = 120_000;
    private static final int MAX_ROWS_IN_MEMORY = 40_000;
    private static final long MAX_RUNNER_BYTES = 32 * MIB;
    private static final List<Wait> WAITS = List.of(Wait.values());
    private static final int ROW_BYTES = 2 * Integer.BYTES + 2 * Long.BYTES + 1 + (5 + WAITS.size()) * Double.BYTES;

    private final Spill spill;
    private final List<LogStream> logs;
    private final Period period;
    private final Map<LoggedRun.Runner, Known> known = new HashMap<>();
    private final Map<Integer, LoggedRun.Runner> runners = new HashMap<>();
    private final Map<Key, Sum> sums = new HashMap<>();
    private final NavigableMap<Long, List<Spill.Place>> pages = new TreeMap<>();
    private long runnerBytes;
    private int nextRunner;

    /**
     * Like runs that began in one step and ended in another. Each time is the end of its step.
     *
     * @param runner empty if it was among the cheapest of too many
     * @param reported whether they ended within the period that was asked for
     */
    record Row(
            Server server,
            Optional<LoggedRun.Runner> runner,
            long firstMillis,
            long lastMillis,
            boolean reported,
            Runs runs,
            Map<Wait, Double> waits) {
        long steps() {
            return (lastMillis - firstMillis) / Period.STEP_MILLIS + 1;
        }
    }

    private record Key(int log, int runner, long firstMillis, long lastMillis, boolean reported) {}

    private static final class Sum {
        final double[] waits = new double[WAITS.size()];
        Runs runs = Runs.NONE;
    }

    private static final class Known {
        final int number;
        double seconds;

        Known(int number) {
            this.number = number;
        }
    }

    RunLog(Spill spill, List<LogStream> logs, Period period) {
        this.spill = spill;
        this.logs = logs;
        this.period = period;
    }

    void add(LogStream log, LoggedRun run, long startMillis, long endMillis) {
        Known runner = known.computeIfAbsent(run.runner(), this::admit);
        runner.seconds += (endMillis - startMillis) / 1000.0;
        Key key = new Key(
                log.number,
                runner.number,
                Period.stepEnd(startMillis),
                Period.stepEnd(endMillis),
                period.has(endMillis));
        Sum sum = sums.computeIfAbsent(key, unused -> new Sum());
        sum.runs = sum.runs.plus(run.runs());
        for (int i = 0; i < WAITS.size(); i++) {
            sum.waits[i] += run.waits().getOrDefault(WAITS.get(i), 0.0);
        }
        if (sums.size() >= MAX_ROWS_IN_MEMORY) {
            flush();
        }
        if (runnerBytes > MAX_RUNNER_BYTES) {
            forgetTheCheaperHalf();
        }
    }

    private Known admit(LoggedRun.Runner runner) {
        runners.put(nextRunner, runner);
        runnerBytes += runner.sizeBytes();
        return new Known(nextRunner++);
    }

    private void forgetTheCheaperHalf() {
        known.entrySet().stream()
                .sorted(Comparator.comparingDouble(each -> each.getValue().seconds))
                .limit(known.size() / 2)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(runner -> {
                    runners.remove(requireNonNull(known.remove(runner)).number);
                    runnerBytes -= runner.sizeBytes();
                });
    }

    boolean hasForgotten() {
        return runners.size() < nextRunner;
    }

    /** Call it after the last run too. */
    void flush() {
        sums.entrySet().stream()
                .collect(Collectors.groupingBy(each -> pageOf(each.getKey().firstMillis())))
                .forEach((page, rows) -> {
                    ByteBuffer bytes = ByteBuffer.allocate(rows.size() * ROW_BYTES);
                    rows.forEach(row -> write(row.getKey(), row.getValue(), bytes));
                    pages.computeIfAbsent(page, unused -> new ArrayList<>(1)).add(spill.write(bytes.array()));
                });
        sums.clear();
    }

    private static long pageOf(long millis) {
        return Math.floorDiv(millis, PAGE_MILLIS) * PAGE_MILLIS;
    }

    private static void write(Key key, Sum sum, ByteBuffer bytes) {
        bytes.putInt(key.log())
                .putInt(key.runner())
                .putLong(key.firstMillis())
                .putLong(key.lastMillis())
                .put((byte) (key.reported() ? 1 : 0));
        Runs runs = sum.runs;
        bytes.putDouble(runs.executions())
                .putDouble(runs.seconds())
                .putDouble(runs.documents())
                .putDouble(runs.keys())
                .putDouble(runs.returned());
        Arrays.stream(sum.waits).forEach(bytes::putDouble);
    }

    private void read(ByteBuffer bytes, Consumer<Row> out) {
        LogStream log = logs.get(bytes.getInt());
        Optional<LoggedRun.Runner> runner = Optional.ofNullable(runners.get(bytes.getInt()));
        long first = bytes.getLong();
        long last = bytes.getLong();
        boolean reported = bytes.get() != 0;
        Runs runs =
                new Runs(bytes.getDouble(), bytes.getDouble(), bytes.getDouble(), bytes.getDouble(), bytes.getDouble());
        Map<Wait, Double> waits = new EnumMap<>(Wait.class);
        WAITS.forEach(wait -> waits.put(wait, bytes.getDouble()));
        log.serverAt(last).ifPresent(server -> out.accept(new Row(server, runner, first, last, reported, runs, waits)));
    }

    /**
     * Gives the rows of whole pages, oldest page first: all that began in a period, and some that began near it.
     * Returns the end of the last page.
     */
    long each(Period began, Consumer<Row> out) {
        for (List<Spill.Place> page : pages.subMap(pageOf(began.fromMillis()), true, began.untilMillis(), true)
                .values()) {
            for (Spill.Place place : page) {
                for (ByteBuffer bytes = ByteBuffer.wrap(spill.read(place)); bytes.hasRemaining(); ) {
                    read(bytes, out);
                }
            }
        }
        return pageOf(began.untilMillis()) + PAGE_MILLIS;
    }
}
