package io.mongowatch.model;

import org.jspecify.annotations.Nullable;

/** A pattern such as {@code shop.*}, where {@code *} matches any text. One without a dot means a whole database. */
public record NamespacePattern(String text) {
    public boolean matches(Namespace namespace) {
        String name = text.indexOf('.') < 0 ? namespace.database() : namespace.toString();
        String[] pieces = text.split("\\*", -1);
        if (pieces.length == 1) {
            return name.equals(text);
        }
        int at = pieces[0].length();
        for (int i = 1; i < pieces.length - 1 && at >= 0; i++) {
            int found = name.indexOf(pieces[i], at);
            at = found < 0 ? -1 : found + pieces[i].length();
        }
        String last = pieces[pieces.length - 1];
        return at >= 0 && name.startsWith(pieces[0]) && name.endsWith(last) && name.length() - last.length() >= at;
    }

    /** No pattern covers everything, also what lies in no collection. */
    public static boolean covers(@Nullable NamespacePattern pattern, @Nullable Namespace namespace) {
        return pattern == null || (namespace != null && pattern.matches(namespace));
    }
}
