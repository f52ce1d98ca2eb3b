package io.mongowatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Quantities;
import io.mongowatch.config.Settings;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import io.mongowatch.offline.Period;
import io.mongowatch.offline.Postmortem;
import io.mongowatch.offline.Progress;
import io.mongowatch.output.api.PostmortemJson;
import io.mongowatch.output.report.PostmortemReport;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The {@code postmortem} command: reads the servers' own files, and writes one report. */
final class PostmortemCommand {
    private static final DateTimeFormatter MOMENT = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendLiteral('T')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .optionalEnd()
            .appendPattern("[ ][XXX][XX][X]['UTC']")
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private PostmortemCommand() {}

    /** Returns the exit code. An end of the period that was not given is empty. */
    static int run(Settings settings, List<String> paths, String since, String until, CheckOptions.Format format) {
        Clock clock = new SystemClock();
        Period period = new Period(
                moment("--since", since, clock.wallMillis()).orElse(Period.ALWAYS.fromMillis()),
                moment("--until", until, clock.wallMillis()).orElse(Period.ALWAYS.untilMillis()));
        if (period.isEmpty()) {
            throw new ConfigException("--since must be before --until");
        }
        boolean terminal = Check.isTerminal();
        Progress progress = new Progress(
                clock, terminal ? 500 : 5000, line -> System.err.print(terminal ? "\r\033[K" + line : line + "\n"));
        Postmortem result;
        try {
            result = Postmortem.of(
                    new Postmortem.Request(
                            paths.stream().map(Path::of).toList(),
                            period,
                            settings.clusterName(),
                            settings.tuning(),
                            format == CheckOptions.Format.HTML),
                    progress);
        } finally {
            System.err.print(terminal ? "\r\033[K" : "");
        }
        result.inputs().stream()
                .filter(file -> !file.problem().isEmpty() && !file.isBlank())
                .limit(10)
                .forEach(
                        file -> System.err.println("mongowatch: " + Printable.of(file.path() + ": " + file.problem())));
        String report = switch (format) {
            case TEXT -> PostmortemReport.text(result);
            case JSON -> PostmortemJson.of(result, PostmortemReport.summary(result));
            case HTML -> PostmortemReport.html(result);
            case MARKDOWN -> PostmortemReport.markdown(result);
        };
        System.out.writeBytes(report.getBytes(UTF_8));
        System.out.flush();
        return 0;
    }

    /** A date, a date and time, or a length of time before now. Without a zone it is UTC, as the report is. */
    static Optional<Long> moment(String flag, String typed, long nowMillis) {
        if (typed.isEmpty()) {
            return Optional.empty();
        }
        try {
            return Quantities.parse(typed, Unit.SECONDS)
                    .map(seconds -> Math.max(0, nowMillis - Math.round(1000 * seconds)))
                    .or(() -> Optional.of(
                            OffsetDateTime.parse(typed.strip().replaceFirst("^(.{10})\\s+(?=\\d)", "$1T"), MOMENT)
                                    .toInstant()
                                    .toEpochMilli()));
        } catch (DateTimeException | ArithmeticException e) {
            throw new ConfigException(flag + " must be a time such as 2026-03-01T02:30Z or \"2026-03-01 02:30\" (UTC),"
                    + " or a length such as 12h");
        }
    }
}
