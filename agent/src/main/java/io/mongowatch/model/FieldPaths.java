package io.mongowatch.model;

import io.mongowatch.model.collection.MapCollection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Operations on dotted field paths. */
public final class FieldPaths {
    /** Longer paths are shortened, since a field name can be as long as a document. */
    public static final int MAX_CODE_POINTS = 200;

    /** Names as programmers write them. An id, an address or a date is none. */
    private static final Pattern PLAIN = Pattern.compile("[A-Za-z_]\\w*(\\.[A-Za-z_]{1,40}\\d?(?=\\.|$))*");

    /** Stands for a segment that may be user data. */
    public static final String HIDDEN = "*";

    /** Stands for a dot inside one field's name, which would otherwise split it into two segments. */
    private static final char INNER_DOT = '\u2024';

    /** Words with at most two digits among them. An id, an address or a date has more, or other signs. */
    private static final Pattern FIELD_NAME = Pattern.compile("[\\p{L}_][\\p{L}_]*+(\\d[\\p{L}_]*+){0,2}");

    private static final int MAX_FIELD_NAME = 64;
    private static final Pattern IDENTIFIER = Pattern.compile("[A-Za-z_$]\\w*");

    /** What MongoDB puts after each path in an index's default name. */
    private static final Pattern INDEX_KIND = Pattern.compile("_(-?1|hashed|text|2dsphere|2d)(_|$)");

    private FieldPaths() {}

    /**
     * What logs, metrics, alerts and redacted output may say of a path in a collection's documents. That is its first
     * segment, since any later one may be a map key. It is {@link #HIDDEN} if that segment does not look like a field's
     * name, or if the collection's documents are known to be maps themselves.
     */
    public static String sayable(Inventory known, Namespace namespace, String path) {
        return !path.isEmpty() && known.last(MapCollection.class, namespace).isPresent() ? HIDDEN : sayable(path);
    }

    /** The same by the path's looks alone, for text whose collection is not at hand, such as a stored finding. */
    public static String sayable(String path) {
        String root = root(path);
        return root.isEmpty() || looksLikeAName(root) ? root : HIDDEN;
    }

    /**
     * The same for an index's name, which MongoDB makes from its paths. A name that loses anything gets a short hash,
     * so that two indexes are still told apart. Applying it twice changes nothing.
     */
    public static String sayableIndex(String name) {
        if (name.matches("(?s).*\\*#[0-9a-f]{4}")
                || INDEX_KIND.splitAsStream(name).allMatch(FieldPaths::looksLikeAName)) {
            return name;
        }
        String first = sayable(INDEX_KIND.split(name, 2)[0]);
        int hash = name.hashCode();
        return (first.equals(HIDDEN) || first.isEmpty() ? "" : first + ".")
                + HIDDEN
                + "#%04x".formatted((hash ^ (hash >>> 16)) & 0xffff);
    }

    private static boolean looksLikeAName(String segment) {
        return segment.length() <= MAX_FIELD_NAME && FIELD_NAME.matcher(segment).matches();
    }

    /** A path as a shape or an index shows it. One that could be a map key is quoted, so that redaction finds it. */
    public static String written(String path) {
        boolean bare = path.startsWith("$") || sayable(path).equals(path);
        return bare && IDENTIFIER.matcher(path).matches() ? path : Printable.quoted(path, '"');
    }

    /** One field's own name as a segment of a path. */
    public static String segment(String name) {
        return name.replace('.', INNER_DOT);
    }

    /**
     * Whether a command can use this path: it was not cut or hidden, and no name in it holds a dot or starts with a
     * dollar sign.
     */
    public static boolean isAddressable(String path) {
        return !path.endsWith("…")
                && path.indexOf(INNER_DOT) < 0
                && Stream.of(path.split("\\.", -1))
                        .noneMatch(segment -> segment.isEmpty() || segment.equals(HIDDEN) || segment.startsWith("$"));
    }

    /** The leading segments that could be the names of fields; empty if not even the first could. */
    public static String plainPrefix(String path) {
        Matcher plain = PLAIN.matcher(path);
        return plain.lookingAt() && holds(plain.group(), path) ? plain.group() : "";
    }

    /** Cuts a long path and marks it, so that it cannot pass for a whole one. */
    public static String shortened(String path) {
        return Printable.cut(path, MAX_CODE_POINTS, "…");
    }

    /** The first segment, to group by. To show one, use {@link #sayable}. */
    public static String root(String path) {
        int dot = path.indexOf('.');
        return dot < 0 ? path : path.substring(0, dot);
    }

    /** The path without its last segment, or empty at the top level. */
    public static String parent(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('.')));
    }

    /** The last segment as an array index, or -1 if it is not one. */
    public static int trailingIndex(String path) {
        int start = path.lastIndexOf('.') + 1;
        if (start == 0 || start == path.length() || path.length() - start > 7) {
            return -1;
        }
        for (int i = start; i < path.length(); i++) {
            if (path.charAt(i) < '0' || path.charAt(i) > '9') {
                return -1;
            }
        }
        return Integer.parseInt(path, start, path.length(), 10);
    }

    /** The deepest path that holds both, or empty. */
    public static String common(String first, String second) {
        String shared = first;
        while (!shared.isEmpty() && !holds(shared, second)) {
            shared = parent(shared);
        }
        return shared;
    }

    /** Whether {@code inner} is {@code outer} or lies beneath it. */
    public static boolean holds(String outer, String inner) {
        return inner.startsWith(outer) && (inner.length() == outer.length() || inner.charAt(outer.length()) == '.');
    }
}
