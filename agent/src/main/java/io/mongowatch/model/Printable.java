package io.mongowatch.model;

import java.util.List;
import java.util.regex.Pattern;

/** Keeps a user's text from acting on a terminal or forging a log line. */
public final class Printable {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202a-\\u202e\\u2066-\\u2069]");

    private Printable() {}

    /** Replaces control characters with escapes that JavaScript and JSON also understand. */
    public static String of(String text) {
        return CONTROL.matcher(text)
                .replaceAll(
                        match -> String.format("\\\\u%04x", (int) match.group().charAt(0)));
    }

    /** A JavaScript string literal on one line, between these marks. */
    public static String quoted(String value, char mark) {
        StringBuilder literal = new StringBuilder().append(mark);
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (c == mark || c == '\\') {
                literal.append('\\');
            }
            literal.append(c);
        }
        return of(literal.append(mark).toString());
    }

    /** The first code points of a text, and the mark if it had more. */
    public static String cut(String text, int codePoints, String mark) {
        return text.length() > codePoints && text.codePointCount(0, text.length()) > codePoints
                ? text.substring(0, text.offsetByCodePoints(0, codePoints)) + mark
                : text;
    }

    /** As in "a, b and 3 more". */
    public static String listed(List<String> names, int most) {
        if (names.size() > most) {
            return String.join(", ", names.subList(0, most)) + " and " + Unit.COUNT.format((double) names.size() - most)
                    + " more";
        }
        int last = names.size() - 1;
        return last < 1
                ? String.join("", names)
                : String.join(", ", names.subList(0, last)) + " and " + names.get(last);
    }
}
