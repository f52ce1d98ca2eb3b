package io.mongowatch.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.mongowatch.parse.Reply;
import io.mongowatch.parse.ftdc.DiagnosticSample;
import io.mongowatch.parse.ftdc.MetricChunk;
import io.mongowatch.parse.ftdc.MetricFile;
import io.mongowatch.parse.log.LogLine;
import io.mongowatch.parse.member.MemberParser;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Tells diagnostic data from a log by its content, and reads either. */
final class FileReader implements InputWalk.Reader {
    private static final Pattern TEXT_LOG =
            Pattern.compile("\\d\\d:\\d\\d:\\d\\d\\.\\d{3}\\S* ([FEWID]\\d? +[A-Z_-]+ +)?\\[");
    private static final int MAX_PROCESSES = 1000;

    private final Collected collected;
    private final Executor workers;

    FileReader(Collected collected, Executor workers) {
        this.collected = collected;
        this.workers = workers;
    }

    @Override
    public void read(InputFile file, byte[] head, InputStream in) throws IOException {
        String text = new String(head, ISO_8859_1);
        boolean binary = text.replaceFirst("^\0+", "").contains("\0");
        if (text.startsWith("\u00ff\u00fe") || text.startsWith("\u00fe\u00ff")) {
            file.problem = "it is UTF-16 text; save it as UTF-8";
        } else if (MetricFile.beginsWithADocument(head)
                || (binary && file.path().matches("(?s)(.*/)?metrics\\.[^/]*"))) {
            file.kind = InputFile.Kind.METRICS;
            MetricFile.read(in, new Metrics(file));
        } else if (!binary || text.contains("{\"t\":")) {
            readLog(file, in);
        }
        if (file.records() == 0 && file.problem.isEmpty()) {
            file.problem = whyNothing(file, text);
        }
    }

    private static String whyNothing(InputFile file, String head) {
        if (head.isBlank()) {
            return InputFile.EMPTY;
        }
        if (file.kind == InputFile.Kind.METRICS) {
            return file.skipped > 0
                    ? "its diagnostic data is damaged or cut short, and has no whole chunk"
                    : "it has no samples";
        }
        return TEXT_LOG.matcher(head).find()
                ? "it is a text log from before MongoDB 4.4; only JSON logs can be read"
                : "it is neither diagnostic data nor a MongoDB log in JSON";
    }

    private void readLog(InputFile file, InputStream in) throws IOException {
        Map<String, LogFollower> followers = new HashMap<>();
        LogFollower.Connections connections = new LogFollower.Connections();
        try {
            new LogBlocks(file, workers, line -> {
                        String source = LogStream.sourceOf(line.prefix());
                        if (followers.size() >= MAX_PROCESSES && !followers.containsKey(source)) {
                            file.skipped++;
                            return;
                        }
                        file.kind = InputFile.Kind.LOG;
                        file.read(line.atMillis());
                        if (followers.containsKey(source)
                                && followers.get(source).endsBefore(line)) {
                            followers.remove(source).finish();
                        }
                        followers
                                .computeIfAbsent(
                                        source,
                                        unused -> new LogFollower(
                                                collected.servers.newLog(file.path(), source), collected, connections))
                                .take(line);
                    })
                    .read(in);
        } finally {
            followers.values().forEach(LogFollower::finish);
        }
    }

    private final class Metrics implements MetricFile.Reader {
        private final InputFile file;
        private final String directory;
        private Reply hostInfo = Reply.EMPTY;

        Metrics(InputFile file) {
            this.file = file;
            directory = Servers.directoryOf(file.path());
        }

        @Override
        public void metadata(DiagnosticSample facts) {
            hostInfo = facts.hostInfo();
        }

        @Override
        public void chunk(MetricChunk chunk, byte[] packed) {
            LongSummaryStatistics times = IntStream.range(0, chunk.samples())
                    .mapToLong(chunk::millisOf)
                    .summaryStatistics();
            if (!LogLine.isPlausible(times.getMin()) || !LogLine.isPlausible(times.getMax())) {
                damaged();
                return;
            }
            IntStream.range(0, chunk.samples()).mapToLong(chunk::millisOf).forEach(file::read);
            DiagnosticSample first = chunk.sample(0);
            Period period = new Period(times.getMin(), times.getMax());
            if (first.host().isEmpty()) {
                return;
            }
            Server server = collected.servers.of(first, file.path());
            server.version = server.version.or(StatedVersion.at(period.fromMillis(), first.version(), collected.asked));
            if (!hostInfo.equals(Reply.EMPTY)) {
                server.limits.put(period.fromMillis(), MemberParser.limits(server.id(), hostInfo));
                hostInfo = Reply.EMPTY;
            }
            Sample.ifWhole(() -> first.set(member -> 0)).ifPresent(collected.delays::seen);
            if (collected.replayed.meets(period)) {
                server.chunks.add(new Server.Chunk(period, directory, collected.spill.write(packed)));
            }
        }

        @Override
        public void damaged() {
            file.skipped++;
        }
    }
}
