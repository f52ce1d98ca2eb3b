package io.mongowatch.history;

import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.FieldPaths;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Takes paths out of stored sentences. A file may hold some that say more of a path than {@link FieldPaths#sayable}
 * does, and redacting the typed evidence does not reach those.
 */
final class StoredTexts {
    private static final Pattern INDEX =
            Pattern.compile("(?s)(?<=The index ).*?(?= was (created|dropped)\\.($| [A-Z]))");

    /** The path in a growing document's summary, which the evidence lacks if it was stored redacted. */
    private static final Pattern GROWING_FIELD = Pattern.compile(
            "(?s)(?<=the field ).*(?=( grew| grows with pauses| is growing)\\.|; the (worst, of|latest has) )");

    private static final Pattern WRITTEN_FIELD = Pattern.compile("(?s)(?<= \\().+(?=\\)$)");

    private StoredTexts() {}

    static String withoutIndexPaths(String summary) {
        return replaced(INDEX, summary, FieldPaths::sayableIndex);
    }

    static ClusterEvent withoutPaths(ClusterEvent event) {
        return new ClusterEvent(
                event.atMillis(),
                event.untilMillis(),
                event.kind(),
                event.namespace(),
                event.shard(),
                withoutIndexPaths(event.summary()));
    }

    static Diagnosis withoutPaths(Diagnosis stored) {
        List<String> names = unsayableRoots(stored);
        UnaryOperator<String> hide = text -> without(names, text);
        String summary = stored.kind().equals("document_growth")
                ? replaced(GROWING_FIELD, stored.summary(), FieldPaths::sayable)
                : withoutIndexPaths(stored.summary());
        Map<String, Evidence> evidence = new LinkedHashMap<>(stored.evidence());
        evidence.computeIfPresent(EvidenceKeys.TOP_WRITERS.name(), (name, value) -> withoutFields(value));
        return new Diagnosis(
                stored.id(),
                stored.kind(),
                stored.severity(),
                stored.namespace(),
                stored.shard(),
                hide.apply(summary),
                hide.apply(stored.culprit()),
                evidence,
                stored.headline(),
                new Confirm(stored.confirm().text(), hide.apply(stored.confirm().redactedText())),
                hide.apply(stored.remedy()),
                stored.chart(),
                stored.course());
    }

    /** The top-level names in its evidence that may be user data, longest first. */
    private static List<String> unsayableRoots(Diagnosis stored) {
        List<String> paths = new ArrayList<>(stored.get(EvidenceKeys.FIELDS).orElse(List.of()));
        stored.get(EvidenceKeys.FIELD).ifPresent(paths::add);
        stored.get(EvidenceKeys.TOP_WRITERS).orElse(Map.of()).keySet().stream()
                .flatMap(row -> WRITTEN_FIELD.matcher(row).results())
                .forEach(field -> paths.add(field.group()));
        return paths.stream()
                .map(FieldPaths::root)
                .filter(root -> !FieldPaths.sayable(root).equals(root))
                .sorted(Comparator.comparing(String::length).reversed())
                .toList();
    }

    /** Only whole words go, or a field named 5 would take a digit out of every figure. */
    private static String without(List<String> names, String text) {
        String left = text;
        for (String name : names) {
            left = left.replaceAll(
                    "(?<![\\p{L}\\d,.])" + Pattern.quote(name) + "(?![\\p{L}\\d]|[,.]\\d)", FieldPaths.HIDDEN);
        }
        return left;
    }

    /** A row is named for a collection and, in brackets, a top-level field. */
    private static Evidence withoutFields(Evidence writers) {
        if (!(writers instanceof Evidence.Table table)) {
            return writers;
        }
        Map<String, Double> rows = new TreeMap<>();
        table.rows()
                .forEach((name, rate) ->
                        rows.merge(replaced(WRITTEN_FIELD, name, FieldPaths::sayable), rate, Double::sum));
        return new Evidence.Table(rows, table.unit());
    }

    private static String replaced(Pattern place, String text, UnaryOperator<String> change) {
        return place.matcher(text).replaceAll(found -> Matcher.quoteReplacement(change.apply(found.group())));
    }
}
