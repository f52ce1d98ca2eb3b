package io.mongowatch.output.report;

import io.mongowatch.model.Printable;
import io.mongowatch.model.Severity;
import io.mongowatch.output.EvidenceWords;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Markdown with GitHub's tables, short enough for a ticket. */
final class Markdown implements Markup {
    /** An underscore inside a word is never emphasis. */
    private static final Pattern SPECIAL = Pattern.compile(
            "[\\\\`*\\[\\]<>|#~&$]|(?<![\\p{L}\\p{N}])_|_(?![\\p{L}\\p{N}])|^[-+=]|(?<=^\\d{1,9})[.)](?= )");

    private final StringBuilder text = new StringBuilder();

    private static String escape(String plain) {
        return SPECIAL.matcher(Printable.of(plain)).replaceAll("\\\\$0");
    }

    private void block(String markdown) {
        text.append(text.isEmpty() ? "" : "\n").append(markdown).append('\n');
    }

    @Override
    public void title(String plain) {
        block("# " + escape(plain));
    }

    @Override
    public void heading(String plain) {
        block("## " + escape(plain));
    }

    @Override
    public void finding(Severity severity, String plain) {
        block("### " + escape(severity.name() + ": " + plain));
    }

    @Override
    public void paragraph(String plain) {
        block(escape(plain));
    }

    @Override
    public void labelled(String label, String plain) {
        block("**" + escape(label) + ":** " + escape(plain));
    }

    @Override
    public void alarm(String label, String plain) {
        block("> **" + escape(label) + ":** " + escape(plain));
    }

    @Override
    public void evidence(List<EvidenceWords.Row> rows) {
        bullets(rows.stream().map(row -> row.label() + ": " + row.text()).toList());
    }

    @Override
    public void bullets(List<String> items) {
        block(items.stream().map(item -> "- " + escape(item)).collect(Collectors.joining("\n")));
    }

    /** It is one line that starts as a command does, so no name in it can close the fence. */
    @Override
    public void code(String plain) {
        block("```js\n" + Printable.of(plain) + "\n```");
    }

    @Override
    public void table(List<String> headings, List<List<String>> rows) {
        block(row(headings) + "\n" + "|---".repeat(headings.size()) + "|"
                + rows.stream().map(cells -> "\n" + row(cells)).collect(Collectors.joining()));
    }

    private static String row(List<String> cells) {
        return cells.stream().map(Markdown::escape).collect(Collectors.joining(" | ", "| ", " |"));
    }

    @Override
    public String finish() {
        return text.toString();
    }
}
