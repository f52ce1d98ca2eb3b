package io.mongowatch.lab.generate;

import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.lab.cluster.Await;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the reference page takes from a detector's source: the rule in its class comment, and the evidence that it and
 * its helpers add.
 */
final class DetectorSource {
    private static final Path ROOT = Path.of("agent/src/main/java");
    private static final Pattern CLASS_COMMENT =
            Pattern.compile("/\\*\\*((?:(?!\\*/).)*)\\*/\\s*public final class", Pattern.DOTALL);
    private static final Pattern ADDED = Pattern.compile("\\.(?:with|headline)\\(\\s*([^,]*),");
    private static final Pattern TYPE = Pattern.compile("(?<![.\\w])[A-Z][a-z]\\w+");
    private static final Pattern COMMENT_OR_STRING =
            Pattern.compile("(?s)/\\*.*?\\*/|//[^\\n]*|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"");
    private static final Pattern CONSTANT = Pattern.compile("\\b[A-Z][A-Z_]+\\b");

    private final Class<?> detector;

    DetectorSource(Class<?> detector) {
        this.detector = detector;
    }

    private static Path fileOf(String className) {
        return ROOT.resolve(className.replace('.', '/') + ".java");
    }

    private static String textOf(Class<?> type) {
        return Await.io(() -> Files.readString(fileOf(type.getName())));
    }

    /** The paragraphs of its class comment. */
    List<String> rule() {
        String comment = CLASS_COMMENT
                .matcher(textOf(detector))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        return Stream.of(comment.split("<p>")).map(DetectorSource::asMarkdown).toList();
    }

    /** A link to another detector becomes its kind. */
    private static String asMarkdown(String paragraph) {
        String comment = paragraph
                .replaceAll("\\n *\\*", " ")
                .replaceAll("\\{@code ([^}]*)}", "`$1`")
                .replaceAll(" +", " ")
                .strip();
        Set<String> kinds = Detectors.specs().stream().map(DetectorSpec::kind).collect(Collectors.toSet());
        return Pattern.compile("\\{@link #?([^}]*)}").matcher(comment).replaceAll(link -> {
            String name = link.group(1).replaceAll("(?<=[a-z])(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
            return kinds.contains(name) ? "`" + name + "`" : "`" + link.group(1) + "`";
        });
    }

    List<EvidenceKey<?>> evidence() {
        List<EvidenceKey<?>> keys = new ArrayList<>();
        collect(detector, new HashSet<>(), keys);
        return keys;
    }

    private static void collect(Class<?> type, Set<Class<?>> seen, List<EvidenceKey<?>> keys) {
        if (!seen.add(type)) {
            return;
        }
        String code = COMMENT_OR_STRING.matcher(textOf(type)).replaceAll("");
        ADDED.matcher(code)
                .results()
                .flatMap(call -> CONSTANT.matcher(call.group(1)).results())
                .forEach(name -> constant(type, name.group())
                        .or(() -> constant(EvidenceKeys.class, name.group()))
                        .ifPresent(keys::add));
        TYPE.matcher(code)
                .results()
                .map(name -> type.getPackageName() + "." + name.group())
                .distinct()
                .filter(name -> Files.exists(fileOf(name)))
                .map(name -> Await.io(() -> Class.forName(name)))
                .filter(helper -> !Detector.class.isAssignableFrom(helper))
                .forEach(helper -> collect(helper, seen, keys));
    }

    private static Optional<EvidenceKey<?>> constant(Class<?> type, String name) {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> field.getName().equals(name) && field.getType() == EvidenceKey.class)
                .findFirst()
                .map(field -> {
                    field.setAccessible(true);
                    return (EvidenceKey<?>) Await.io(() -> field.get(null));
                });
    }
}
