package io.mongowatch.output.report;

import io.mongowatch.model.Printable;
import io.mongowatch.model.Severity;
import io.mongowatch.offline.Plot;
import io.mongowatch.offline.Postmortem;
import io.mongowatch.output.EvidenceWords;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One HTML file that loads nothing and runs nothing, so that it can be mailed or printed. */
final class Html implements Markup {
    private static final String HEAD = """
    <!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
    <style>
    :root { color-scheme: light dark; --page: #fff; --wash: #f3f5f8; --text: #1b1f24; --soft: #566070;
      --line: #d9dde3; --critical: #c0172b; --warning: #8f5b00; --info: #0b5cd5; }
    @media screen and (prefers-color-scheme: dark) { :root { --page: #0f1217; --wash: #181d25; --text: #e4e8ee;
      --soft: #9aa5b5; --line: #2e3642; --critical: #ff7b86; --warning: #e8b14a; --info: #79b0ff; } }
    body { max-width: 68rem; margin: 0 auto; padding: 1rem 1rem 3rem; background: var(--page); color: var(--text);
      font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
    h1 { margin-bottom: .3rem; font-size: 1.6rem; line-height: 1.25; }
    h1 ~ h1 { margin-top: 4rem; break-before: page; }
            h2 { margin-top: 2.2rem; padding-bottom: .2rem; border-bottom: 1px solid var(--line); font-size: 1.2rem; }
    h3 { margin: 1.8rem 0 .3rem; padding-left: .6rem; border-left: 4px solid var(--tone); font-size: 1.05rem; }
    h3 span { margin-right: .5rem; color: var(--tone); font-size: .8rem; letter-spacing: .04em; }
    .critical { --tone: var(--critical); } .warning { --tone: var(--warning); } .info { --tone: var(--info); }
    h2, h3 { break-after: avoid; }
    p, li { max-width: 52rem; margin: .45rem 0; }
    ul { padding-left: 1.3rem; }
    .alarm { padding: .6rem .9rem; border: 2px solid var(--critical); border-radius: 6px; }
    .alarm strong { color: var(--critical); }
    dl { display: flex; flex-wrap: wrap; gap: .3rem 1.6rem; margin: .6rem 0; font-size: .9rem; }
    dt { color: var(--soft); font-size: .8rem; }
    dd { margin: 0; }
    summary { padding: .6rem 0; color: var(--soft); cursor: pointer; }
    tr, li, pre, dl, .alarm { break-inside: avoid; }
    pre { padding: .6rem; background: var(--wash); border-radius: 6px; font-size: .82rem; white-space: pre-wrap; }
    table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
    th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top;
      overflow-wrap: break-word; }
    td:first-child { overflow-wrap: anywhere; min-width: 9rem; }
    td[data-label=Severity], td[data-label=Size] { white-space: nowrap; }
    th { background: var(--wash); color: var(--soft); }
    .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 20rem), 1fr)); gap: 1rem; }
            figure { margin: .6rem 0; font-size: .82rem; break-inside: avoid; }
            figcaption { font-weight: 600; }
            figure span { margin-right: .8rem; }
            figure b { color: var(--tone); }
            svg { display: block; width: 100%; font-size: 11px; fill: var(--soft); }
            svg line { stroke: var(--line); }
            svg path { fill: none; stroke: var(--tone); stroke-width: 1.5; stroke-linecap: round; }
            svg rect, svg circle { fill: var(--tone, var(--line)); }
            .l0 { --tone: #2f7de1; } .l1 { --tone: #e0701a; } .l2 { --tone: #1a9e77; } .l3 { --tone: #b457c9; }
            .marked { --tone: var(--wash); } .l4 { --tone: #a58a00; } .l5 { --tone: #8a8f98; }
            @media screen and (max-width: 50rem) {
      thead { display: none; }
      tr { display: block; padding: .5rem 0; border-bottom: 1px solid var(--line); }
      td { display: block; padding: 0; border: 0; overflow-wrap: anywhere; }
      td:first-child { font-weight: 600; }
      td + td::before { content: attr(data-label) ": "; color: var(--soft); }
    }
    @media print { body { padding: 0; font-size: 10pt; } }
    </style>
    """;

    private final StringBuilder text = new StringBuilder(HEAD);

    static String escape(String plain) {
        return Printable.of(plain)
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }

    private static String element(String tag, String plain) {
        return "<" + tag + ">" + escape(plain) + "</" + tag + ">";
    }

    private void line(String html) {
        text.append(html).append('\n');
    }

    @Override
    public void title(String plain) {
        if (text.length() == HEAD.length()) {
            line(element("title", plain));
        }
        line(element("h1", plain));
    }

    @Override
    public void heading(String plain) {
        line(element("h2", plain));
    }

    @Override
    public void finding(Severity severity, String plain) {
        line("<h3 class=\"" + severity.label() + "\">" + element("span", severity.name()) + " " + escape(plain)
                + "</h3>");
    }

    @Override
    public void paragraph(String plain) {
        line(element("p", plain));
    }

    @Override
    public void labelled(String label, String plain) {
        line("<p>" + element("strong", label + ":") + " " + escape(plain) + "</p>");
    }

    @Override
    public void alarm(String label, String plain) {
        line("<p class=\"alarm\">" + element("strong", label + ":") + " " + escape(plain) + "</p>");
    }

    @Override
    public void evidence(List<EvidenceWords.Row> rows) {
        line(rows.stream()
                .map(row -> "<div>" + element("dt", row.label()) + element("dd", row.text()) + "</div>")
                .collect(Collectors.joining("\n", "<dl>", "</dl>")));
    }

    /** A browser prints only what has been unfolded. */
    @Override
    public void folded(String summary, Runnable content) {
        line("<details>" + element("summary", summary));
        content.run();
        line("</details>");
    }

    @Override
    public void bullets(List<String> items) {
        line(items.stream().map(item -> element("li", item)).collect(Collectors.joining("\n", "<ul>", "</ul>")));
    }

    @Override
    public void code(String plain) {
        line(element("pre", plain));
    }

    @Override
    public void table(List<String> headings, List<List<String>> rows) {
        line(headings.stream()
                .map(heading -> element("th", heading))
                .collect(Collectors.joining("", "<table><thead><tr>", "</tr></thead><tbody>")));
        rows.forEach(cells -> line(IntStream.range(0, cells.size())
                .mapToObj(i -> "<td data-label=\"" + escape(headings.get(i)) + "\">" + escape(cells.get(i)) + "</td>")
                .collect(Collectors.joining("", "<tr>", "</tr>"))));
        line("</tbody></table>");
    }

    @Override
    public void plots(List<Plot> plots) {
        line(plots.stream().map(Drawing::plot).collect(Collectors.joining("\n", "<div class=\"plots\">", "</div>")));
    }

    @Override
    public void timeline(Postmortem result) {
        line(Drawing.timeline(result));
    }

    @Override
    public int room() {
        return Integer.MAX_VALUE;
    }

    @Override
    public String finish() {
        return text + "</html>\n";
    }
}
