package io.mongowatch.model;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Operations on dotted field paths. */
public final class FieldPaths {
    /** Longer paths are shortened, since a field name can be as long as a document. */
    public static final int MAX_CODE_POINTS = 200;

    /** Names as programmers write them. An id, an address or a date is none. */
    private static final Pattern PLAIN = Pattern.compile("[A-Za-z_]\\w*(\\.[A-Za-z_]{1,40}\\d?(?=\\.|$))*");

    private FieldPaths() {}

    /** The leading segments that could be the names of fields; empty if not even the first could. */
    public static String plainPrefix(String path) {
        Matcher plain = PLAIN.matcher(path);
        return plain.lookingAt() && holds(plain.group(), path) ? plain.group() : "";
    }

    /** Cuts a long path and marks it, so that it cannot pass for a whole one. */
    public static String shortened(String path) {
        return path.length() > MAX_CODE_POINTS && path.codePointCount(0, path.length()) > MAX_CODE_POINTS
                ? path.substring(0, path.offsetByCodePoints(0, MAX_CODE_POINTS)) + "…"
                : path;
    }

    /** The first segment: the only one that cannot be a map key. */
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
