package io.mongowatch.output.report;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Point;
import io.mongowatch.offline.MemberEvent;
import io.mongowatch.offline.Period;
import io.mongowatch.offline.Plot;
import io.mongowatch.offline.Postmortem;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Charts as inline SVG, which needs no script. The style sheet in {@link Html} colours them. */
final class Drawing {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final DateTimeFormatter DAY =
            DateTimeFormatter.ofPattern("MM-dd HH:mm", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final long DAY_MILLIS = 86_400_000;
    private static final int TOP = 16;
    private static final int AXIS = 16;
    private static final int PLOT_WIDTH = 340;
    private static final int PLOT_HEIGHT = 110;
    private static final int LANE_WIDTH = 1000;
    private static final int LANE_HEIGHT = 34;

    private final StringBuilder svg = new StringBuilder();
    private final Period period;
    private final int width;

    private Drawing(Period period, int width) {
        this.period = period;
        this.width = width;
    }

    static String plot(Plot plot) {
        Drawing drawing = new Drawing(plot.period(), PLOT_WIDTH);
        double most = plot.lines().values().stream()
                .flatMap(List::stream)
                .mapToDouble(Point::value)
                .filter(Double::isFinite)
                .max()
                .orElse(1);
        drawing.bar("marked", plot.marked(), TOP, PLOT_HEIGHT - TOP, "The episode");
        drawing.rule(TOP);
        drawing.text(0, TOP - 4, "start", plot.unit().format(most));
        StringBuilder legend = new StringBuilder();
        int number = 0;
        for (Map.Entry<String, List<Point>> line : plot.lines().entrySet()) {
            String tone = "l" + number++;
            drawing.line(tone, line.getValue(), most);
            legend.append(line.getKey().isEmpty() ? "" : key(tone, "—", line.getKey()));
        }
        return drawing.figure(plot.title(), PLOT_HEIGHT, 2, legend.toString());
    }

    /** A lane for each server: the time that its files cover, its episodes as bars and its events as dots. */
    static String timeline(Postmortem result) {
        Drawing drawing = new Drawing(result.period(), LANE_WIDTH);
        int y = 0;
        for (Postmortem.Member member : result.members()) {
            drawing.text(
                    0,
                    y + 12,
                    "start",
                    member.id().host()
                            + (member.id().shard().isEmpty()
                                    ? ""
                                    : " (" + member.id().shard() + ")"));
            drawing.bar(
                    "",
                    member.sampled().isEmpty() ? member.logged() : member.sampled(),
                    y + 21,
                    4,
                    "The files cover this time");
            for (Finding episode : result.episodes()) {
                if (isAbout(episode.diagnosis(), member, result)) {
                    drawing.bar(
                            episode.episode().peak().severity().label(),
                            Postmortem.periodOf(episode),
                            y + 17,
                            12,
                            episode.summary());
                }
            }
            for (MemberEvent event : result.events()) {
                if (event.member().equals(member.id())) {
                    drawing.dot(event, y + 23);
                }
            }
            y += LANE_HEIGHT;
        }
        String legend = key("critical", "▬", "critical episode")
                + key("warning", "▬", "warning")
                + key("critical", "●", "crash, rollback or refusal")
                + key("l0", "●", "election")
                + key("l5", "●", "other event");
        return drawing.figure("Each server over time, in UTC", y, 6, legend);
    }

    private static boolean isAbout(Diagnosis said, Postmortem.Member member, Postmortem result) {
        String named = said.get(EvidenceKeys.MEMBER).orElse("");
        return result.members().stream().anyMatch(each -> each.id().host().equals(named))
                ? member.id().host().equals(named)
                : member.isJudged()
                        && (said.shard().isEmpty()
                                || said.shard().equals(member.id().shard()));
    }

    private static String key(String tone, String mark, String name) {
        return "<span class=\"" + tone + "\"><b>" + mark + "</b>&nbsp;" + Html.escape(name) + "</span> ";
    }

    private double x(long millis) {
        return width * Math.max(0, Math.min(1, (double) (millis - period.fromMillis()) / Math.max(1, period.millis())));
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values));
    }

    private void rule(int y) {
        add("<line x1=\"0\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>", width, y, y);
    }

    private void text(double x, int y, String anchor, String plain) {
        add("<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%s</text>", x, y, anchor, Html.escape(plain));
    }

    private void line(String tone, List<Point> points, double most) {
        add("<path class=\"%s\" d=\"", tone);
        boolean drawing = false;
        for (Point point : points) {
            if (Double.isFinite(point.value())) {
                add(
                        drawing ? "L%.1f %.1f" : "M%.1f %.1fh0",
                        x(point.atMillis()),
                        PLOT_HEIGHT - (PLOT_HEIGHT - TOP) * Math.max(0, point.value()) / most);
            }
            drawing = Double.isFinite(point.value());
        }
        svg.append("\"/>");
    }

    private void bar(String tone, Period span, int y, int height, String title) {
        if (!span.isEmpty()) {
            add(
                    "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"><title>%s</title></rect>",
                    tone,
                    x(span.fromMillis()),
                    y,
                    Math.max(2, x(span.untilMillis()) - x(span.fromMillis())),
                    height,
                    Html.escape(title));
        }
    }

    private void dot(MemberEvent event, int y) {
        String tone = event.kind().isHarm() ? "critical" : event.kind() == MemberEvent.Kind.ELECTION ? "l0" : "l5";
        add(
                "<circle class=\"%s\" cx=\"%.1f\" cy=\"%d\" r=\"%d\"><title>%s</title></circle>",
                tone, x(event.period().fromMillis()), y, tone.equals("l5") ? 2 : 4, Html.escape(event.summary()));
    }

    private String figure(String title, int height, int parts, String legend) {
        rule(height);
        for (int i = 0; i <= parts; i++) {
            long at = period.fromMillis() + period.millis() * i / parts;
            text(
                    x(at),
                    height + AXIS - 3,
                    i == 0 ? "start" : i == parts ? "end" : "middle",
                    (period.millis() > DAY_MILLIS / 2 ? DAY : TIME).format(Instant.ofEpochMilli(at)));
        }
        return "<figure><figcaption>" + Html.escape(title) + "</figcaption><svg role=\"img\" aria-label=\""
                + Html.escape(title) + "\" viewBox=\"-4 0 " + (width + 8) + " " + (height + AXIS) + "\">" + svg
                + "</svg>" + legend + "</figure>";
    }
}
