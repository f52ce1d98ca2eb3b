package io.mongowatch.output.report;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.Printable;
import io.mongowatch.model.Severity;
import io.mongowatch.output.EvidenceWords;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A document for a terminal. */
final class PlainText implements Markup {
    private static final int WIDEST_COLUMN = 32;

    private final StringBuilder text = new StringBuilder();

    private void line(String plain) {
        text.append(Printable.of(plain).stripTrailing()).append('\n');
    }

    @Override
    public void title(String plain) {
        line(plain);
    }

    @Override
    public void heading(String plain) {
        line("");
        line(plain + ":");
    }

    @Override
    public void finding(Severity severity, String plain) {
        line("");
        line(severity.name() + " " + plain);
    }

    @Override
    public void paragraph(String plain) {
        line("  " + plain);
    }

    @Override
    public void labelled(String label, String plain) {
        paragraph(label + ": " + plain);
    }

    @Override
    public void alarm(String label, String plain) {
        line(label + ": " + plain);
    }

    @Override
    public void evidence(List<EvidenceWords.Row> rows) {
        rows.forEach(row -> line(String.format("    %-29s %s", row.label(), row.text())));
    }

    @Override
    public void bullets(List<String> items) {
        items.forEach(this::paragraph);
    }

    @Override
    public void code(String plain) {
        line("    " + plain);
    }

    @Override
    public void table(List<String> headings, List<List<String>> rows) {
        List<List<String>> all =
                Stream.concat(Stream.of(headings), rows.stream()).toList();
        int[] widths = IntStream.range(0, headings.size())
                .map(i -> Math.min(
                        WIDEST_COLUMN,
                        all.stream().mapToInt(row -> row.get(i).length()).max().orElse(0)))
                .toArray();
        all.forEach(row -> paragraph(IntStream.range(0, widths.length)
                .mapToObj(i -> row.get(i)
                        + " ".repeat(Math.max(0, widths[i] - row.get(i).length())))
                .collect(joining("  "))));
    }

    @Override
    public String finish() {
        return text.toString();
    }
}
