package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Await;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The commands of the runbooks, as a reader would paste them. */
final class Runbooks {
    private static final Path DIRECTORY = Path.of("docs/runbooks");
    private static final Pattern BLOCK = Pattern.compile("```js\n(.*?)```", Pattern.DOTALL);
    private static final Pattern PLACEHOLDER = Pattern.compile("<([a-z][a-z-]*)>");

    private Runbooks() {}

    static List<String> names() {
        return Stream.of(DIRECTORY.toFile().list())
                .map(page -> page.replace(".md", ""))
                .sorted()
                .toList();
    }

    static List<String> commands(String runbook) {
        return BLOCK.matcher(Await.io(() -> Files.readString(DIRECTORY.resolve(runbook + ".md"))))
                .results()
                .map(block -> block.group(1).strip())
                .toList();
    }

    /** The script that defines a function, for a collection of the database {@code shop}. */
    static String script(String function, String collection, String values) {
        return names().stream()
                .flatMap(runbook -> commands(runbook).stream())
                .filter(command -> command.contains("(function " + function + "("))
                .map(command -> filled(command, collection, values))
                .findFirst()
                .orElseThrow();
    }

    /** The values are written as {@code name = expression}, with semicolons or line ends between them. */
    static String filled(String command, String collection, String values) {
        Map<String, String> all = new HashMap<>(Map.of(
                "database", "'shop'", "collection", "'" + collection + "'", "namespace", "'shop." + collection + "'"));
        Stream.of(values.split("[;\n]"))
                .filter(pair -> !pair.isBlank())
                .map(pair -> pair.strip().split(" = ", 2))
                .forEach(pair -> all.put(pair[0], pair[1]));
        return PLACEHOLDER
                .matcher(command)
                .replaceAll(found ->
                        Matcher.quoteReplacement(Objects.requireNonNull(all.get(found.group(1)), found.group())));
    }

    /** Several scripts for one shell. Each prints its result, or {@code refused:} and its reason. */
    static String inTurn(String... scripts) {
        return String.join(
                "\n",
                Stream.of(scripts)
                        .map(script -> "try { printjson(\n" + script + "\n) } catch (e) { print('refused: ' + e) }")
                        .toList());
    }
}
