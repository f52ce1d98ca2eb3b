package io.mongowatch.config;

import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Printable;
import java.util.List;
import java.util.regex.Pattern;

/** Reads patterns such as {@code shop.*}, and refuses several written as one. */
final class NamespacePatterns {
    /**
     * A collection's name may hold a comma, a semicolon or a space. One counts as a separator where it follows a
     * database's name, or where what comes after it looks like another pattern.
     */
    private static final Pattern SEVERAL_PATTERNS = Pattern.compile("^[^.]*[,;\\s]|, |[,;][^,;]*[.*]|\\s\\S*\\.");

    private NamespacePatterns() {}

    static List<NamespacePattern> all(YamlNode node) {
        return node.items().stream().map(NamespacePatterns::one).toList();
    }

    static NamespacePattern one(YamlNode node) {
        String text = node.text();
        if (text.isEmpty()) {
            throw node.error("expected a pattern such as shop.*");
        }
        if (SEVERAL_PATTERNS.matcher(text).find() || (!node.isQuoted() && (text.contains(",") || text.contains(";")))) {
            throw node.error("\"" + Printable.of(text)
                    + "\" reads as several patterns; write a list, [shop.*, billing.*], or, if it "
                    + "is one name, put * in place of the separator");
        }
        return new NamespacePattern(node.text());
    }
}
