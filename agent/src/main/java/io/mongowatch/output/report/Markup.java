package io.mongowatch.output.report;

import io.mongowatch.model.Severity;
import java.util.List;

/** A document being written. Every string is plain text, and each format keeps it so. */
interface Markup {
    void title(String text);

    void heading(String text);

    /** The heading of one finding. */
    void finding(Severity severity, String text);

    void paragraph(String text);

    /** A paragraph that begins with a label in bold. */
    void labelled(String label, String text);

    void bullets(List<String> items);

    void code(String text);

    void table(List<String> headings, List<List<String>> rows);

    /** How many findings, or rows of a table, the format has room for. */
    int room();

    String finish();
}
