package io.mongowatch.output.report;

import io.mongowatch.model.Severity;
import io.mongowatch.offline.Plot;
import io.mongowatch.offline.Postmortem;
import io.mongowatch.output.EvidenceWords;
import java.util.List;
import java.util.function.Consumer;

/** A document being written. Every string is plain text, and each format keeps it so. */
interface Markup {
    void title(String text);

    void heading(String text);

    /** The heading of one finding. */
    void finding(Severity severity, String text);

    void paragraph(String text);

    /** A paragraph that begins with a label in bold. */
    void labelled(String label, String text);

    /** A paragraph that nobody may miss. */
    void alarm(String label, String text);

    /** A finding's evidence. */
    void evidence(List<EvidenceWords.Row> rows);

    /** A part that few will read, behind a line that says what it holds. Paper and tickets get only that line. */
    default void folded(String summary, Runnable content) {
        paragraph(summary + ": see the HTML or JSON report.");
    }

    /** Writes the first items, and folds the rest away. */
    default <T> void shortened(List<T> items, int shown, String noun, Consumer<List<T>> write) {
        if (!items.isEmpty()) {
            write.accept(items.subList(0, Math.min(shown, items.size())));
        }
        if (items.size() > shown) {
            folded(Words.counted(items.size() - shown, noun), () -> write.accept(items.subList(shown, items.size())));
        }
    }

    void bullets(List<String> items);

    void code(String text);

    void table(List<String> headings, List<List<String>> rows);

    /** Charts over time. Only a format that can draw has them. */
    default void plots(List<Plot> plots) {}

    /** What happened to each server over time, under the same condition. */
    default void timeline(Postmortem result) {}

    /** How many findings, or rows of a table, the format has room for. */
    default int room() {
        return 25;
    }

    String finish();
}
